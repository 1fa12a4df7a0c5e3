import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import {
  dialogue,
  newAgent,
  newBusyScene,
  newPerson,
  newScene,
  range,
} from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const MIB = 1024 * 1024;
const ids = (records) => records.map(({ id }) => id);

describe('API conventions', () => {
  const stack = useStack();

  describe('a request', () => {
    it('gets a problem for an unknown path or method', async () => {
      await stack.admin.refused(404, 'GET', '/api/nothing');
      await stack.admin.refused(404, 'GET', '/api/chats/x/nothing');
      await stack.admin.refused(404, 'GET', '/v1/nothing');
      await stack.admin.refused(405, 'PUT', '/api/agents', {});
    });

    it('gets a 400 for malformed JSON, and a 422 for JSON of the wrong shape', async () => {
      for (const body of ['{"name": ', '{"name": "a"} x', "{'name': 'a'}"])
        assert.match(
          await stack.admin.refused(400, 'POST', '/api/tokens', Buffer.from(body)),
          /JSON/,
        );
      await stack.admin.refused(422, 'POST', '/api/tokens', []);
      assert.match(await stack.admin.refused(422, 'POST', '/api/tokens', {}), /name/);
      assert.match(await stack.admin.refused(422, 'POST', '/api/tokens', { name: ' ' }), /name/);
    });

    it('may be a file as an editor on Windows saves it', async () => {
      const body = Buffer.from('\uFEFF{\r\n  "name": "saved"\r\n}\r\n');
      assert.equal((await stack.admin.create('/api/tokens', body)).name, 'saved');
    });

    it('has its text kept as text', async () => {
      const text = ` '); DROP TABLE messages; -- $1 %s%n \\u0000 {"a"} <script>\r\n\r\ndata: x\n`;
      const { chat, model } = await newScene(stack);
      const listener = await chat.listen();
      await chat.ask(text);
      assert.equal((await listener.until('message')).text, text);
      assert.equal((await chat.texts())[0], text);
      assert.equal(model.calls[0].question, text);
    });
  });

  describe('a list', () => {
    it('gives each record once, whatever the page size', async () => {
      const owner = await newPerson(stack);
      await Promise.all(
        range(6).map(async (n) => {
          const provider = await owner.create('/api/providers', {
            kind: 'scripted',
            name: `p${n}`,
          });
          await Chat.create(owner, (await newAgent(owner, provider)).id);
          await owner.create('/api/tokens', { name: 'the same name' });
        }),
      );
      const lists = ['providers', 'agents', 'chats', 'tokens'].map((noun) => ({ noun, as: owner }));
      for (const { noun, as } of [...lists, { noun: 'users', as: stack.admin }]) {
        const all = await as.list(`/api/${noun}`);
        assert.ok(all.length >= 2);
        for (const limit of [1, 3, 4]) {
          const pages = await as.pages(`/api/${noun}`, limit);
          assert.deepEqual(pages.flat(), all, noun);
          assert.equal(pages.length, Math.ceil(all.length / limit), noun);
        }
      }
    });

    it('skips and repeats nothing when records come and go between pages', async () => {
      const owner = await newPerson(stack);
      const { agent } = await newScene(stack, { owner });
      for (let n = 0; n < 5; n++) await Chat.create(owner, agent.id);
      const all = await owner.list('/api/chats');
      const { items, next } = await owner.get('/api/chats?limit=3');
      await owner.delete(`/api/chats/${items[2].id}`);
      await Chat.create(owner, agent.id);
      const rest = await owner.get(`/api/chats?cursor=${encodeURIComponent(next)}`);
      assert.deepEqual(ids([...items, ...rest.items]), ids(all));
    });

    it('of messages starts with the latest page, oldest first, and pages backwards', async () => {
      const { chat } = await newScene(stack);
      for (const text of ['a', 'b', 'c', 'd']) await chat.ask(text);
      const pages = await stack.admin.pages(`${chat.path}/messages`, 3);
      const all = dialogue('a', 'b', 'c', 'd');
      assert.deepEqual(
        pages.map((page) => page.map(({ text }) => text)),
        [all.slice(5), all.slice(2, 5), all.slice(0, 2)],
      );
    });

    it('refuses a bad limit or cursor by name', async () => {
      const { chat } = await newScene(stack);
      const paths = ['agents?', 'chats?', 'search?q=a&', `chats/${chat.id}/messages?`];
      for (const path of paths)
        for (const query of ['limit=0', 'limit=201', 'limit=ten', 'cursor=nonsense']) {
          const cause = await stack.admin.refused(422, 'GET', `/api/${path}${query}`);
          assert.match(cause, RegExp(query.split('=')[0]));
        }
    });
  });

  describe('the stated limits', () => {
    it('allow a message of 1 MiB, counted in bytes, and no more', async () => {
      const { chat, model } = await newScene(stack, { script: say('Received') });
      const text = 'é'.repeat(MIB / 2);
      const over = await stack.admin.request('POST', `${chat.path}/messages`, { text: `${text}!` });
      assert.ok([413, 422].includes(over.status));
      assert.match(over.body.detail, /1 MiB/);
      assert.deepEqual(await chat.messages(), []);

      await chat.ask(text);
      assert.ok(model.calls[0].question === text);
    });

    it('allow a JSON body of 4 MiB and no more', async () => {
      const body = (size: number) => Buffer.from('{"name": "padded"}'.padEnd(size));
      await stack.admin.create('/api/tokens', body(4 * MIB));
      for (const path of ['/api/tokens', '/v1/chat/completions'])
        assert.match(await stack.admin.refused(413, 'POST', path, body(4 * MIB + 1)), /4 MiB/);
    });

    it('allow 64 levels of nesting and no more', async () => {
      const { agent } = await newScene(stack);
      const body = (levels: number) => {
        const fields = { model: agent.name, messages: [{ role: 'user', content: 'Hi' }], extra: 0 };
        const nested = '['.repeat(levels - 1) + ']'.repeat(levels - 1);
        return Buffer.from(JSON.stringify(fields).replace(/0}$/, `${nested}}`));
      };
      await stack.admin.expect(200, 'POST', '/v1/chat/completions', body(64));
      for (const levels of [65, 250_000]) {
        const { status, text } = await stack.admin.request(
          'POST',
          '/v1/chat/completions',
          body(levels),
        );
        assert.ok([400, 413, 422].includes(status));
        assert.match(text, /64/);
      }
    });

    it('allow an upload of 50 MiB and no more', async () => {
      const bytes = Buffer.alloc(50 * MIB + 1, '%PDF-1.4\n');
      const cause = await stack.admin.refused(413, 'POST', '/api/attachments?name=over.pdf', bytes);
      assert.match(cause, /50 MiB/);

      const { id, size } = await stack.admin.upload('full.pdf', bytes.subarray(0, -1));
      assert.equal(size, 50 * MIB);
      const download = await stack.admin.request('GET', `/api/attachments/${id}/content`);
      assert.ok(download.bytes.equals(bytes.subarray(0, -1)));
    });

    it('allow 1,000 queued messages in a chat, and refuse more aloud', async () => {
      const { chat, listener } = await newBusyScene(stack);
      listener.close();
      const send = (n: number) =>
        stack.admin.request('POST', `${chat.path}/messages`, { text: `m${n}` });
      const lanes = range(5).map(async (lane) => {
        const responses = [await send(lane)];
        for (let n = 5 + lane; n < 1005; n += 5) responses.push(await send(n));
        return responses;
      });
      const responses = (await Promise.all(lanes)).flat();
      const refused = responses.filter(({ status }) => status !== 202);
      assert.deepEqual(
        refused.map(({ status }) => status),
        Array(5).fill(429),
      );
      assert.match(refused[0].body.detail, /1,?000/);
      assert.equal((await chat.messages()).length, 1001);

      await chat.cancel(responses[0].body.run_id);
      await chat.send('There is room again');
      assert.equal((await chat.ask('Start afresh', { queue: 'steer' })).role, 'assistant');
    });
  });
});
