// The limits on the JSON that chat platforms send. Past them, the next message must still be heard.

import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { FakeDiscord } from '../fakes/discord.ts';
import type { FakePlatform } from '../fakes/platform.ts';
import { FakeSlack } from '../fakes/slack.ts';
import { FakeTelegram } from '../fakes/telegram.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { MIB, trialsOn } from './trials.ts';

const nested = (levels: number) => range(levels - 1).reduce<unknown>((inner) => [inner], []);

describe('a limit on what a platform sends', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '50' } });
  const { holds, get, post } = trialsOn(stack);

  async function withBot(fake: FakePlatform, work: (bot) => Promise<unknown>, fields = {}) {
    const { agent } = await newScene(stack);
    const input = { ...fake.input, agent_id: agent.id, allow_senders: ['*'], ...fields };
    const connector = await post('/api/connectors', input);
    const path = `/api/connectors/${connector.id}`;
    const sender = fake.person();
    const dm = fake.dm(sender);
    const hasAnswered = (word: string) => fake.shown(dm).some(({ text }) => text.includes(word));
    async function ask(word: string) {
      await fake.say(dm, sender, word);
      await eventually(() => hasAnswered(word), `an answer to ${word}`);
    }
    const logged = () =>
      stack
        .logs('connectors-1')
        .split('\n')
        .filter((line) => line.includes(`connector ${connector.id}`));
    try {
      await fake.attach(stack.url, connector);
      await ask('before');
      await work({ path, dm, sender, ask, hasAnswered, logged });
    } finally {
      await stack.admin.delete(path);
      await fake.close();
    }
    assert.deepEqual(fake.violations, []);
  }

  /** Each sends an event of a kind that Covey ignores, with the value two levels down. */
  const SOCKETS = {
    async discord() {
      const fake = await FakeDiscord.start();
      const send = (pad: unknown) => fake.world.onEvent('TYPING_START', { pad });
      return { fake, send, opened: () => fake.gateway.identifies.length + fake.gateway.resumes };
    },
    async slack() {
      const fake = await FakeSlack.start({ transport: 'connection' });
      const send = (pad: unknown) =>
        fake.sockets.live[0].send(JSON.stringify({ type: 'hello', debug_info: { pad } }));
      return { fake, send, opened: () => fake.sockets.opened };
    },
  };

  const SHAPES = {
    values: [[299_900, 3_000_000], /300,000 values/, (count: number) => Array(count).fill(0)],
    levels: [[64, 640], /64 levels/, (levels: number) => nested(levels - 2)],
    bytes: [[16 * MIB - 100, 64 * MIB], /16 MiB/, (size: number) => 'a'.repeat(size)],
  } as const;

  for (const [kind, start] of Object.entries(SOCKETS))
    for (const [what, [sizes, cause, make]] of Object.entries(SHAPES))
      holds(
        `the ${what} of a message on ${kind}'s socket`,
        [...sizes],
        cause,
        async (size) => {
          const { fake, send, opened } = await start();
          const reconnects = what === 'bytes' && size > 16 * MIB;
          await withBot(fake, async ({ ask, logged }) => {
            send(make(size));
            if (reconnects) await eventually(() => opened() > 1);
            await ask('after');
            assert.equal(opened(), reconnects ? 2 : 1);
            if (size > sizes[0]) await eventually(() => logged().length > 0, 'a line in the log');
            if (logged().length > 0) throw new Error(logged().join('\n'));
          });
        },
        { mib: 128 },
      );

  // An update lies two levels down in the answer to a poll, and its message is the fourth.
  holds('the levels of an answer from telegram', [256, 1000], /256 levels/, async (levels) => {
    const fake = await FakeTelegram.start({ transport: 'connection' });
    await withBot(fake, async ({ path, dm, sender, hasAnswered }) => {
      await fake.write(dm, sender, { text: 'after', pad: nested(levels - 4) } as never);
      const problem = async () => (await get(path)).problem;
      await eventually(async () => hasAnswered('after') || (await problem()));
      assert.ok(hasAnswered('after'), await problem());
    });
  });
});
