import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../fakes/call.ts';
import { formatNames } from '../fakes/model.ts';
import { refuse, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

/** The inside of a JSON string: an escaped NUL, a stray byte, and each half of a surrogate pair. */
const DIRTY = Buffer.from('nul\\u0000 byte\xff high\\ud83d low\\ude00 end', 'latin1');
const CLEAN = 'nul\uFFFD byte\uFFFD high\uFFFD low\uFFFD end';

/** Long texts that put each byte of a three-byte and a four-byte character at any given offset. */
const slidingTexts = (characters: number) =>
  range(4).flatMap((shift) => ['漢', '😀'].map((c) => 'a'.repeat(shift) + c.repeat(characters)));

const assertWhole = (text: string) => assert.doesNotMatch(text, /\uFFFD|\p{Surrogate}/u);

describe('awkward text', () => {
  const stack = useStack({ env: { COVEY_LOG_LEVEL: 'debug' } });

  describe('NUL, invalid UTF-8 and lone surrogates', () => {
    it('are replaced in a message, which is answered and can be found', async () => {
      const owner = await newPerson(stack);
      const { chat, model } = await newScene(stack, { owner, script: say('Fine') });
      const body = Buffer.concat([Buffer.from('{"text": "'), DIRTY, Buffer.from('"}')]);
      await chat.ended((await owner.expect(202, 'POST', `${chat.path}/messages`, body)).run_id);
      assert.deepEqual(await chat.texts(), [CLEAN, 'Fine']);
      assert.deepEqual([model.calls[0].question, (await chat.get()).title], [CLEAN, CLEAN]);
      for (const q of ['high', 'nul%00', 'byte%FF'])
        assert.deepEqual(
          (await owner.list(`/api/search?q=${q}`)).map(({ snippet }) => snippet),
          [CLEAN],
          q,
        );
    });

    for (const format of formatNames)
      it(`are replaced in a reply in the ${format} format, and the chat goes on`, async () => {
        const owner = await newPerson(stack);
        const { chat, model } = await newScene(stack, { owner, format });
        model.next((call) => call.sayBytes(DIRTY));
        const listener = await chat.listen();
        const { text, run_id } = await chat.ask('Hello');
        await listener.untilRun(run_id);
        assert.deepEqual([text, listener.text(run_id)], [CLEAN, CLEAN]);
        assert.equal((await owner.list('/api/search?q=high')).length, 1);
        await chat.ask('Again');
        assert.equal(model.calls[1].texts[1], CLEAN);
      });

    it("are replaced in reasoning, a provider's error, names and headers", async () => {
      const { chat, model, agent } = await newScene(stack, { agent: { name: 'a\0b\ud83d' } });
      assert.equal(agent.name, 'a\uFFFDb\uFFFD');
      const think = (call: Call) => {
        call.think('a\0b');
        call.say('Fine');
      };
      model.next(refuse(400, 'a\0b'), think);
      assert.match((await chat.askInVain('Hello')).error, /a\uFFFDb/);
      assert.equal((await chat.ask('Again')).reasoning, 'a\uFFFDb');

      const file = await stack.admin.create('/api/attachments?name=a%FFb%00.txt', Buffer.from('x'));
      assert.equal(file.name, 'a\uFFFDb\uFFFD.txt');
      const { model: other, agent: plain } = await newScene(stack);
      const body = { model: plain.name, user: 'a\0', messages: [{ role: 'user', content: 'Hi' }] };
      await stack.admin
        .with({ 'idempotency-key': 'a\xff' })
        .expect(200, 'POST', '/v1/chat/completions', body);
      assert.equal(other.calls.length, 1);
    });
  });

  describe('a character of several bytes', () => {
    it('survives a cut between network packets', async () => {
      const script = async (call: Call) => {
        const delta = { choices: [{ index: 0, delta: { content: '漢😀' } }] };
        for (const byte of Buffer.from(`data: ${JSON.stringify(delta)}\n\n`)) {
          call.raw(Buffer.of(byte));
          if (byte > 127) await sleep(10);
        }
      };
      assert.equal((await (await newScene(stack, { script })).chat.ask('Hello')).text, '漢😀');
    });

    it('is never cut in a title, a snippet or an error', async () => {
      const owner = await newPerson(stack);
      const { agent, model } = await newScene(stack, { owner });
      for (const text of slidingTexts(3000)) {
        const chat = await Chat.create(owner, agent.id);
        model.next(refuse(401, text));
        assertWhole((await chat.askInVain(`${text} needle ${text}`)).error);
        const { title } = await chat.get();
        assertWhole(title);
        assert.ok(title.length < 300 && text.startsWith(title.replace(/…$/, '')), title);
        assertWhole(await owner.refused(422, 'POST', '/api/tokens', { name: 'x', [text]: 1 }));
      }
      const found = await owner.list('/api/search?q=needle');
      assert.equal(found.length, 8);
      for (const { snippet } of found) assertWhole(snippet);
    });

    it('is never cut in a log line', async () => {
      for (const text of slidingTexts(500))
        await stack.admin.refused(404, 'GET', `/api/agents/${encodeURIComponent(text)}`);
      await stack.admin.refused(404, 'GET', '/api/agents/%FF%0A%22');
      await stack.restart(); // which flushes the logs
      for (const service of ['storage', 'chat-1', 'scheduler']) {
        assert.ok(isUtf8(stack.logBytes(service)), service);
        for (const line of stack.logs(service).trimEnd().split('\n'))
          assert.doesNotThrow(() => JSON.parse(line), line);
      }
    });
  });
});
