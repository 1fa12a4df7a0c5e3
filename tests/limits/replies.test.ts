// The limits on what Covey sends to a chat platform, and on what it catches up with on Discord.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { callTools, say } from '../fakes/scripts.ts';
import { PLATFORMS, useBots } from '../support/bots.ts';
import { newDiscordBot } from '../support/discord.ts';
import { range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { holdTo } from './gauge.ts';
import { MIB, trialsOn, whole } from './trials.ts';

describe('a limit on a reply', () => {
  const stack = useStack();
  const newBot = useBots(stack);
  const { holds } = trialsOn(stack);

  /** What the platform shows once the model has followed the scripts, and said its last word. */
  async function shown(kind: string, reply: string, ...scripts: ReturnType<typeof say>[]) {
    const { fake, model, hears, settled } = await newBot(kind);
    const sender = fake.person();
    const dm = fake.dm(sender);
    model.next(...scripts, say(`${reply}\n\nFinis`));
    await fake.say(dm, sender, 'Go');
    await hears(dm, /Finis/);
    await settled();
    const parts = fake.shown(dm);
    return { parts, text: parts.map(({ text }) => text).join('\n') };
  }

  const WIDTH = { slack: 72, discord: 60, telegram: 48 };
  const LINK = { slack: /\|words>/, discord: /\[words\]\(/, telegram: />words<\/a>/ };

  for (const kind of PLATFORMS) {
    holds(
      `a table's width on ${kind}`,
      [WIDTH[kind], 10 * WIDTH[kind]],
      /Head\W.*: q/,
      async (width) => {
        const cell = 'q'.repeat(width - 3);
        const { text } = await shown(kind, `| Head | B |\n|-|-|\n| ${cell} | b |`);
        assert.ok(text.includes(cell));
        assert.match(text, /```|<pre>/, text);
      },
    );

    holds(`a link's address on ${kind}`, [1500, 6000], /words \(/, async (length) => {
      const url = 'https://example.com/'.padEnd(length, 'q');
      const { text } = await shown(kind, `[words](${url})`);
      assert.equal(text.split('q').length, url.split('q').length);
      assert.match(text, LINK[kind], text);
    });
  }

  holds("a message's spans on telegram", [100, 500], /Cut at 100\./, async (count) => {
    const { parts } = await shown('telegram', '**q** a '.repeat(count));
    const spans = parts.map(({ text }) => text.split('<b>').length - 1);
    assert.equal(
      spans.reduce((a, b) => a + b),
      count,
    );
    whole(Math.max(...spans), count);
  });

  // No file is larger than 50 MiB, which is as much as send_file takes.
  for (const [kind, most, stated] of [
    ['discord', 10 * MIB, /10 MiB/],
    ['telegram', 50e6, /50 MB/],
  ] as const)
    holds(
      `a file sent to ${kind}`,
      [most, 50 * MIB],
      stated,
      async (size) => {
        const { parts, text } = await shown(
          kind,
          '',
          callTools(['shell', { command: `truncate -s ${size} a` }]),
          callTools(['send_file', { path: 'a' }]),
        );
        assert.equal(parts.flatMap(({ files }) => files)[0]?.content.length, size, text);
      },
      { cpuMs: 5000, overCpuMs: 5000, mib: 300 },
    );

  it('reads the history of the 50 places on Discord where it was last spoken to', async (t) => {
    const { fake, untilShown, texts } = await newDiscordBot(t, stack, {
      connector: { allow_senders: ['*'] },
    });
    const senders = range(150).map((i) => fake.person(`p${i}`));
    const tell = (sender: string, text: string) => fake.say(fake.dm(sender), sender, text);
    for (const sender of senders) {
      await tell(sender, 'before');
      await untilShown(fake.dm(sender), 'before');
    }
    async function catchUp() {
      fake.gateway.forgetSessions();
      fake.gateway.drop();
      for (const sender of senders) await tell(sender, 'missed');
      for (const sender of senders.slice(-50)) await untilShown(fake.dm(sender), 'missed');
      assert.ok(senders.slice(0, -50).every((sender) => texts(fake.dm(sender)).length === 1));
    }
    t.diagnostic(await holdTo(stack, { cpuMs: 4000, mib: 64 }, [['150', catchUp]]));
  });

  it("starts a session on Discord with 21 of the day's left, and none with 20", async (t) => {
    const left =
      (count: number) =>
      ({ gateway }) =>
        (gateway.remainingStarts = count);
    await newDiscordBot(t, stack, { prepare: left(21) });
    const { fake, untilProblem } = await newDiscordBot(t, stack, {
      prepare: left(20),
      connects: false,
    });
    await untilProblem(/too many Gateway sessions/);
    assert.equal(fake.gateway.identifies.length, 0);
  });
});
