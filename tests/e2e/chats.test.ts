import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { refuse, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { dataUrl, GIF, JPEG, PDF, PNG, WEBP } from '../support/files.ts';
import { dialogue, newBusyScene, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

describe('chats', () => {
  const stack = useStack();

  async function branch(chat: Chat, fields: object) {
    const { chat_id, run_id } = await chat.client.create(`${chat.path}/branches`, fields);
    const created = new Chat(chat.client, chat_id);
    await created.ended(run_id);
    return created;
  }

  it('take their title from the first message, with no extra model call', async () => {
    const { chat, model } = await newScene(stack);
    assert.equal((await chat.get()).title, '');
    await chat.ask('  Plan a trip\nto   Kyoto ');
    await chat.ask('Something else');
    assert.equal((await chat.get()).title, 'Plan a trip to Kyoto');
    assert.equal(model.calls.length, 2);
  });

  it('keep a title that a person gave', async () => {
    const { agent } = await newScene(stack);
    const chat = await Chat.create(stack.admin, agent.id, { title: 'Mine' });
    await chat.ask('Hello');
    assert.equal((await chat.get()).title, 'Mine');
    assert.equal((await stack.admin.patch(chat.path, { title: 'Renamed' })).title, 'Renamed');
  });

  it('are listed by their latest activity', async () => {
    const owner = await newPerson(stack);
    const { chat: older, agent } = await newScene(stack, { owner });
    const newer = await Chat.create(owner, agent.id);
    const order = async () => (await owner.list('/api/chats')).map(({ id }) => id);
    assert.deepEqual(await order(), [newer.id, older.id]);
    await older.ask('Hello');
    assert.deepEqual(await order(), [older.id, newer.id]);
  });

  it('do not count a model without a price as free', async () => {
    const { chat } = await newScene(stack, { provider: { models: [{ id: 'fake-1' }] } });
    const run = await chat.run((await chat.ask('Hello')).run_id);
    const { unpriced, context_tokens } = await chat.get();
    assert.deepEqual([run.unpriced, unpriced, context_tokens], [true, true, null]);
  });

  it('leave nothing of their text in the database when deleted', async () => {
    const { chat } = await newScene(stack);
    const [word, filed] = [unique('word'), unique('filed')];
    const attachment = await stack.admin.upload(`${filed}.txt`, filed);
    const { run_id } = await chat.ask(word, { attachment_ids: [attachment.id] });
    await stack.admin.delete(chat.path);
    for (const path of [chat.path, `/api/runs/${run_id}`, `/api/attachments/${attachment.id}`])
      await stack.admin.refused(404, 'GET', path);
    const dump = await stack.dump();
    assert.ok(!dump.includes(word) && !dump.includes(filed));
  });

  describe('a branch', () => {
    it('has the history before the edited message, and leaves the original alone', async () => {
      const { chat, model } = await newScene(stack);
      for (const text of ['a', 'b', 'c']) await chat.ask(text);
      const before = await chat.messages();
      const edited = await branch(chat, { message_id: before[2].id, text: 'B' });
      assert.deepEqual(await edited.texts(), dialogue('a', 'B'));
      assert.deepEqual(model.calls[3].texts, [...dialogue('a'), 'B']);
      assert.equal((await edited.get()).parent_id, chat.id);
      assert.deepEqual(await chat.messages(), before);
    });

    it('can regenerate with the same text and files, be branched again, and outlive its parent', async () => {
      const { chat, model } = await newScene(stack, { script: say('Seen') });
      const { id } = await stack.admin.upload('dot.png', PNG);
      await chat.ask('a', { attachment_ids: [id] });
      await chat.ask('b');
      const child = await branch(chat, { message_id: (await chat.messages())[2].id });
      await stack.admin.delete(chat.path);
      const grandchild = await branch(child, { message_id: (await child.messages())[0].id });
      assert.deepEqual(await child.texts(), ['a', 'Seen', 'b', 'Seen']);
      assert.deepEqual(await grandchild.texts(), ['a', 'Seen']);
      assert.deepEqual(model.calls[3].prompt.messages[0].files, [dataUrl('image/png', PNG)]);
    });

    it('leaves out a message that was withdrawn from the queue', async () => {
      const { chat, model, gate } = await newBusyScene(stack);
      await chat.cancel((await chat.send('withdrawn')).run_id);
      const { message_id, run_id } = await chat.send('last');
      gate.open();
      await chat.ended(run_id);
      await branch(chat, { message_id });
      assert.deepEqual(model.calls[2].texts, [...dialogue('first'), 'last']);
    });

    it("starts only from a person's message in that chat", async () => {
      const { chat, agent } = await newScene(stack);
      const other = await Chat.create(stack.admin, agent.id);
      for (const message_id of [(await chat.ask('a')).id, (await other.send('b')).message_id]) {
        const { status } = await stack.admin.request('POST', `${chat.path}/branches`, {
          message_id,
        });
        assert.ok([404, 422].includes(status));
      }
    });
  });

  describe('an attachment', () => {
    const download = (id: string) => stack.admin.request('GET', `/api/attachments/${id}/content`);

    it('is known by its content, not its name, and comes back byte for byte', async () => {
      const files = {
        'image/png': PNG,
        'image/jpeg': JPEG,
        'image/gif': GIF,
        'image/webp': WEBP,
        'application/pdf': PDF,
        'text/plain': Buffer.from('naïve,text\n'),
      };
      for (const [media_type, bytes] of Object.entries(files)) {
        const { id, ...rest } = await stack.admin.upload('résumé 1.png', bytes);
        assert.deepEqual(rest, { name: 'résumé 1.png', media_type, size: bytes.length });
        assert.deepEqual(await stack.admin.get(`/api/attachments/${id}`), { id, ...rest });
        const response = await download(id);
        assert.deepEqual([response.type, response.bytes], [media_type, bytes]);
      }
    });

    it('of another kind is refused, with the kinds that would do', async () => {
      const zip = Buffer.from('504b03040000ffff', 'hex');
      assert.match(
        await stack.admin.refused(422, 'POST', '/api/attachments?name=a.zip', zip),
        /PDF/,
      );
      await stack.admin.refused(422, 'POST', '/api/attachments?name=empty.txt', Buffer.alloc(0));
    });

    it('is never served as a page, and its name stays out of other headers', async () => {
      const page = '<!doctype html><script>alert(1)</script>';
      const path = `/api/attachments?name=${encodeURIComponent('a"\r\nX-Injected: 1\r\n.html')}`;
      const odd = await stack.admin.request('POST', path, Buffer.from(page));
      const plain = await stack.admin.upload('page.html', page);
      for (const { id } of odd.status === 201 ? [plain, odd.body] : [plain]) {
        const { type, headers } = await download(id);
        assert.deepEqual(
          [type, headers['x-content-type-options'], headers['x-injected']],
          ['text/plain', 'nosniff', undefined],
        );
      }
    });

    it('of text reaches the model under its name, without a byte order mark', async () => {
      const { chat, model } = await newScene(stack, { script: say('Read') });
      const attachment = await stack.admin.upload('notes.csv', '\uFEFFcity;size\r\nKöln;3\r\n');
      await chat.ask('', { attachment_ids: [attachment.id] });
      assert.match(model.calls[0].question, /notes\.csv[^\uFEFF]*city;size\r?\nKöln;3/);
      assert.deepEqual((await chat.messages())[0].attachments, [attachment]);
      assert.match((await chat.get()).title, /notes\.csv/);
    });

    it('that the model refuses does not break later turns', async () => {
      const { chat, model } = await newScene(stack);
      model.next(refuse(400, 'This model does not take images.'));
      const attachment_ids = [(await stack.admin.upload('dot.png', PNG)).id];
      assert.match((await chat.askInVain('Look', { attachment_ids })).error, /images/);
      await chat.ask('Never mind');
      assert.deepEqual(
        model.calls[1].prompt.messages.flatMap(({ files }) => files),
        [],
      );
    });

    it('goes with its message when that is retried', async () => {
      const { chat, model } = await newScene(stack);
      model.next(refuse(401));
      const attachment_ids = [(await stack.admin.upload('dot.png', PNG)).id];
      const failed = await chat.askInVain('Look', { attachment_ids });
      await chat.ended((await chat.retry(failed.id)).run_id);
      assert.deepEqual(model.calls[1].prompt.messages[0].files, [dataUrl('image/png', PNG)]);
    });
  });

  describe('search', () => {
    async function withMessages(...texts: string[]) {
      const owner = await newPerson(stack);
      const { chat } = await newScene(stack, { owner, script: say('Noted') });
      for (const text of texts) await chat.ask(text);
      const search = (q: string) => owner.list(`/api/search?q=${encodeURIComponent(q)}`);
      const snippets = async (q: string) => (await search(q)).map(({ snippet }) => snippet).sort();
      return { chat, search, snippets };
    }

    it('finds messages that hold every word, in any order and letter case', async () => {
      const texts = ['Red apples', 'green APPLES and pears', 'Ärger in Köln', '我想去北京旅行'];
      const { snippets } = await withMessages(...texts);
      assert.deepEqual(await snippets('apples'), texts.slice(0, 2));
      assert.deepEqual(await snippets(' PEARS  apples '), [texts[1]]);
      assert.deepEqual(await snippets('äRGER'), [texts[2]]);
      assert.deepEqual(await snippets('北京'), [texts[3]]);
      assert.deepEqual(await snippets('red pears'), []);
    });

    it('takes signs as they are', async () => {
      const texts = ['100% sure', '100 percent', 'a_b', 'axb', 'C:\\dir', "it's (odd) & more"];
      const { snippets } = await withMessages(...texts);
      for (const [q, n] of Object.entries({ '100%': 0, a_b: 2, 'C:\\': 4, "it's (odd) &": 5 }))
        assert.deepEqual(await snippets(q), [texts[n]], q);
    });

    it('shows the match within a long message, and where it is', async () => {
      const { chat, search } = await withMessages(
        `${'hay '.repeat(5000)}needle${' hay'.repeat(5000)}`,
      );
      const [{ snippet, ...place }] = await search('needle');
      const [{ id, created_at }] = await chat.messages();
      const chat_title = (await chat.get()).title;
      assert.deepEqual(place, {
        chat_id: chat.id,
        chat_title,
        message_id: id,
        role: 'user',
        created_at,
      });
      assert.ok(snippet.includes('needle') && snippet.length < 500, snippet);
    });

    it('covers replies, page by page', async () => {
      const { chat } = await withMessages(...range(5).map(String));
      const pages = await chat.client.pages('/api/search?q=noted', 2);
      assert.deepEqual(
        pages.map(({ length }) => length),
        [2, 2, 1],
      );
      assert.equal(new Set(pages.flat().map(({ message_id }) => message_id)).size, 5);
    });
  });
});
