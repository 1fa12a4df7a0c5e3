// The search index: by words, by meaning, over chats and over the manual.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { FakeEmbedder } from '../fakes/embedder.ts';
import { say } from '../fakes/scripts.ts';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool, viaUseTool } from '../support/tools.ts';

const remember = (person: Client, text: string, fields = {}) =>
  person.create('/api/memories', { text, ...fields });

const find = async (person: Client, q: string): Promise<string[]> =>
  (await person.get(`/api/passages?q=${encodeURIComponent(q)}`)).items.map(({ text }) => text);

describe('search', () => {
  const stack = useStack();
  const count = async (from: string, ...values: unknown[]) =>
    Number((await stack.sql(`SELECT count(*) FROM ${from}`, ...values))[0].count);

  async function withMemories(...texts: string[]) {
    const person = await newPerson(stack);
    for (const text of texts) await remember(person, text);
    return person;
  }

  describe('by words', () => {
    it('finds other forms, typos, parts of words, Chinese and Japanese', async () => {
      const texts = [
        'She runs along the river in Köln',
        'The restaurant closes on Mondays',
        'Our database is PostgreSQL',
        '我想去北京旅行',
        '私の猫はタマです',
        'Invoice 48213 is paid',
      ];
      const person = await withMemories(...texts);
      const found = {
        'Who was RUNNING?': 0,
        koln: 0,
        resturant: 1,
        gres: 2,
        北京: 3,
        猫の名前: 4,
        ﾀﾏ: 4,
      };
      for (const [q, n] of Object.entries(found))
        assert.deepEqual(await find(person, q), [texts[n]], q);
      for (const q of ['the', '48214', '上海', "'&|!:*\\ (", 'memory', 'x'.repeat(300)])
        assert.deepEqual(await find(person, q), [], q);
    });

    it('prefers rare words, what is new or pinned, and variety', async () => {
      const person = await withMemories(
        'Tea at noon',
        'Tea at dusk',
        'Tea at dawn',
        'Oolong leaves',
      );
      assert.equal((await find(person, 'oolong tea'))[0], 'Oolong leaves');

      await stack.sql(
        `UPDATE passages SET fades_from = now() - interval '1 year' WHERE text = 'Tea at dawn'`,
      );
      assert.equal((await find(person, 'tea')).at(-1), 'Tea at dawn');
      const noon = (await person.list('/api/memories')).find(({ text }) => text === 'Tea at noon');
      await person.patch(`/api/memories/${noon.id}`, { pinned: true });
      assert.equal((await find(person, 'tea'))[0], 'Tea at noon');

      const other = 'Kiln repairs need a licensed engineer who comes over from the coast';
      await remember(person, other);
      for (const day of ['Monday', 'Friday'])
        await remember(person, `The kiln is fired by our apprentice every ${day}`);
      assert.equal((await find(person, 'kiln'))[1], other);
    });

    it('finds the one passage with several common words among thousands', async () => {
      const person = await withMemories('amber birch cedar');
      await stack.sql(
        `INSERT INTO passages (subject_id, position, shelf, weight, words, title, text)
         SELECT gen_random_uuid(), 0, shelf, 1, array_to_tsvector(ARRAY[shelf]) || word::tsvector, n % 20, word
         FROM shelf_of('memory', $1) shelf, unnest('{amber:1,birch:1,cedar:1}'::text[]) word,
           generate_series(1, 1600) n`,
        person.id,
      );
      assert.equal((await find(person, 'cedar amber birch'))[0], 'amber birch cedar');
      assert.equal((await find(person, 'amber')).length, 10);
      assert.equal(
        (await person.get('/api/passages?q=amber&limit=100')).items.length,
        20,
        'copies',
      );
      await stack.sql(`DELETE FROM passages WHERE shelf = shelf_of('memory', $1)`, person.id);
    });

    it("keeps to the asker's rights, as they are now", async () => {
      const [ann, bob, word] = [await newPerson(stack), await newPerson(stack), unique('w')];
      const project = await ann.create('/api/projects', { name: 'Plans' });
      await remember(ann, `${word} own`);
      await remember(ann, `${word} project`, { scope: 'project', project_id: project.id });
      const team = await remember(stack.admin, `${word} team`, { scope: 'team' });
      const seenBy = async (person: Client) =>
        (await find(person, word)).map((text) => text.split(' ')[1]).sort();

      assert.deepEqual(await seenBy(ann), ['own', 'project', 'team']);
      assert.deepEqual(await seenBy(stack.admin), ['team']);
      const share = { project_id: project.id, user_id: bob.id };
      await ann.expect(204, 'POST', '/api/shares', { ...share, access: 'view' });
      assert.deepEqual(await seenBy(bob), ['project', 'team']);
      await ann.expect(204, 'POST', '/api/shares', { ...share, access: 'none' });
      await stack.admin.delete(`/api/memories/${team.id}`);
      assert.deepEqual(await seenBy(bob), []);
    });

    it('counts words exactly under writers that meet, and keeps none of what is gone', async () => {
      const person = await newPerson(stack);
      const saved = await Promise.all(range(20).map((n) => remember(person, `Heron number ${n}`)));
      const words = `vocabulary WHERE shelf = shelf_of('memory', $1)`;
      const [{ sum }] = await stack.sql(
        `SELECT sum(uses) FROM ${words} AND word = 'heron'`,
        person.id,
      );
      assert.equal(Number(sum), 20);

      await person.patch(`/api/memories/${saved[0].id}`, { text: 'An egret' });
      assert.deepEqual(await find(person, 'egret'), ['An egret']);
      await Promise.all(saved.map(({ id }) => person.delete(`/api/memories/${id}`)));
      assert.equal(await count(words, person.id), 0);
    });
  });

  describe('over chats', () => {
    it('gives the same results once they are indexed, and forgets a deleted chat', async () => {
      const owner = await newPerson(stack);
      const { chat } = await newScene(stack, { owner, script: say('Noted') });
      const { id } = await owner.upload('Résumé.md', 'text');
      await chat.ask('Running in Köln, 100% sure', { attachment_ids: [id] });
      await chat.ask(`我想去北京旅行 ${'ab'.repeat(50)}tail`);
      await chat.ask(`${'hay '.repeat(20_000)}needle`);
      await owner.patch(chat.path, { title: 'Hiring, noted' });

      const counts = {
        nning: 1,
        KÖLN: 1,
        koln: 0,
        '0%': 1,
        résumé: 1,
        'hiring sure': 1,
        北京旅: 1,
        北行: 0,
        btail: 1,
        needle: 1,
        noted: 4,
        'noted sure': 1,
        'noted needle': 0,
        '%': 1,
      };
      const search = (q: string) => owner.list(`/api/search?q=${encodeURIComponent(q)}`);
      const check = async () => {
        for (const [q, n] of Object.entries(counts)) assert.equal((await search(q)).length, n, q);
      };
      const shelf = `WHERE shelf = shelf_of('chat', $1)`;
      assert.equal(await count(`passages ${shelf}`, owner.id), 0, 'turns index nothing');
      await check();
      await eventually(async () => (await count(`passages ${shelf}`, owner.id)) === 6);
      await check();

      await chat.ask('A latecomer');
      assert.equal((await search('latecomer')).length, 1);
      await eventually(async () => (await count(`passages ${shelf}`, owner.id)) === 8);
      await stack.sql(`DELETE FROM passages ${shelf} AND words @@ 'latecomer'::tsquery`, owner.id);
      assert.equal((await search('latecomer')).length, 0, 'the index is what is read');

      await owner.delete(chat.path);
      for (const table of ['passages', 'vocabulary'])
        assert.equal(await count(`${table} ${shelf}`, owner.id), 0, table);
    });
  });

  describe('over the manual', () => {
    it('answers people and agents, and follows a new version', async () => {
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
      assert.match(
        (await cli.exits(0, ['manual', 'search', 'restore a backup'])).stdout,
        /^backup /m,
      );
      const page = readFileSync(new URL('../../docs/search.md', import.meta.url), 'utf8');
      assert.equal((await stack.admin.get('/api/manual/page?page=search')).text, page);
      assert.match(await stack.admin.refused(404, 'GET', '/api/manual/page?page=nil'), /backup, /);

      const ids = (name: string) =>
        stack.sql('SELECT id FROM passages WHERE title = $1 ORDER BY 1', name);
      const [backup, slack] = [await ids('backup'), await ids('slack')];
      await stack.sql(`UPDATE indexed_manual SET digest = 'older' WHERE name = 'slack'`);
      await stack.launcher.restart('chat-1');
      await stack.ready();

      const scene = await newScene(stack, { owner: await newPerson(stack) });
      assert.match((await runTool(scene, 'find_tools', { query: 'manual' })).text, /manual_search/);
      const answer = await runTool(scene, ...viaUseTool('manual_search', { q: 'Slack app token' }));
      assert.match(answer.text, /"page": ?"slack"/);
      assert.deepEqual(await ids('backup'), backup);
      assert.equal((await ids('slack')).length, slack.length);
      assert.notDeepEqual(await ids('slack'), slack);
      await stack.sql('DELETE FROM indexed_manual'); // or the next tests would embed it
    });
  });

  describe('by meaning', () => {
    const CAR = 'Blue automobile';
    let fake: FakeEmbedder;
    let provider_id: string;

    const choose = (model: string) =>
      stack.admin.expect(200, 'POST', '/api/embeddings', { provider_id, model, usd_per_mtok: 1 });
    const status = () => stack.admin.get('/api/embeddings');
    const caughtUp = () => eventually(async () => (await status()).waiting === 0);

    before(async () => {
      fake = await FakeEmbedder.start();
      fake.alike.set('car', 'automobile');
      provider_id = (await stack.admin.create('/api/providers', fake.provider)).id;
    });
    after(() => fake.stop());

    it("refuses a model that does not work, and a provider that is not the team's", async () => {
      const refused = (status: number, body: object) =>
        stack.admin.refused(status, 'POST', '/api/embeddings', body);
      assert.match(await refused(502, { provider_id, model: 'nil' }), /'nil' does not exist/);
      const own = { ...fake.provider, name: 'Own', visibility: 'private' };
      const { id } = await stack.admin.create('/api/providers', own);
      assert.match(await refused(422, { provider_id: id, model: 'embed-small' }), /Share that/);
      const otherAdmin = await newPerson(stack, 'admin');
      await otherAdmin.refused(404, 'POST', '/api/embeddings', {
        provider_id: id,
        model: 'embed-small',
      });
      assert.equal((await status()).model, null);
    });

    it('embeds what is there and what comes, charges its owner, and changes model', async () => {
      const person = await withMemories(CAR, 'Green teapot');
      assert.deepEqual(await find(person, 'car'), []);
      assert.equal((await choose('embed-small')).dimensions, 384);
      await caughtUp();
      assert.ok(fake.calls.some(({ input }) => input.includes(CAR) && input.length === 2));
      assert.deepEqual(await find(person, 'car'), [CAR]);
      assert.deepEqual(await find(stack.admin, 'car'), []);
      const [{ tokens, nano }] = await stack.sql(
        `SELECT sum(input_tokens)::integer AS tokens, sum(nano_usd)::integer AS nano FROM ledger
         WHERE user_id = $1 AND purpose = 'embedding'`,
        person.id,
      );
      assert.deepEqual([tokens, nano], [4 + 3 + 1, 8000]);

      const { id } = await remember(person, 'Rusty automobile');
      await caughtUp();
      assert.equal((await find(person, 'car')).length, 2);
      await person.delete(`/api/memories/${id}`);
      assert.deepEqual(await find(person, 'car'), [CAR]);

      const calls = fake.calls.length;
      assert.equal((await choose('embed-small')).waiting, 0);
      assert.equal(fake.calls.length, calls + 1, 'the same model keeps its vectors');
      assert.equal((await choose('embed-large')).dimensions, 1536);
      await caughtUp();
      assert.deepEqual(await find(person, 'car'), [CAR]);
    });

    it('embeds one by one for a provider that refuses a batch', async () => {
      const { maxInputs } = fake;
      fake.maxInputs = 1;
      const person = await newPerson(stack);
      const text = 'The automobile is blue. '.repeat(300);
      await person.create('/api/wiki', { title: 'Blue', text });
      await caughtUp();
      fake.maxInputs = maxInputs;
      const calls = fake.calls.filter(({ input }) => input[0].includes('automobile is blue'));
      const [refused, ...singles] = calls.map(({ input }) => input.length);
      assert.ok(refused > 1);
      assert.deepEqual(singles, Array(refused).fill(1));
    });

    it('embeds the start of a text that is too long for the model', async () => {
      fake.maxTokens = 50;
      const long = 'automobile '.repeat(60).trim();
      const person = await withMemories(long);
      await caughtUp();
      assert.deepEqual(await find(person, 'car'), [long]);
    });

    it('sets aside a text that gets no usable vector, and embeds the rest', async () => {
      fake.blindTo = 'Void';
      const person = await withMemories('Void', CAR);
      await eventually(async () => (await find(person, 'car')).length);
      const setAside = `embedding_backlog WHERE due_at > now() + interval '1 hour'`;
      await eventually(() => count(setAside));
      await stack.sql(`DELETE FROM ${setAside}`);
      fake.blindTo = undefined;
    });

    it('is not crowded out by passages that are gone', async () => {
      const person = await withMemories('Old blue automobile');
      // They are more than the embedder queues in one step.
      await stack.sql(
        `INSERT INTO passages (subject_id, position, shelf, weight, words, title, text)
         SELECT $1, n, shelf, 1, array_to_tsvector(ARRAY[shelf]), '',
           CASE WHEN n <= 120 THEN 'automobile' ELSE 'teapot' END
         FROM shelf_of('memory', $1) shelf, generate_series(1, 2010) n`,
        person.id,
      );
      assert.ok((await choose('embed-small')).waiting > 0);
      await caughtUp();
      assert.equal(await count('embeddings'), await count('passages WHERE message_id IS NULL'));
      assert.equal((await find(person, 'car'))[0], 'automobile');
      await stack.sql(`DELETE FROM passages WHERE text = 'automobile'`);
      assert.deepEqual(await find(person, 'car'), ['Old blue automobile']);
      await stack.sql('DELETE FROM passages WHERE subject_id = $1', person.id);
    });

    it('changes or clears the model without waiting for the old vectors to go', async () => {
      const person = await withMemories(CAR);
      await caughtUp();
      const holder = await stack.connect();
      const whileHeld = async (change: () => Promise<unknown>) => {
        await holder.query('BEGIN; SELECT FROM embeddings FOR UPDATE');
        await change();
        assert.equal((await status()).embedded, 0);
        assert.deepEqual(await find(person, 'blue'), [CAR]);
        await holder.query('COMMIT');
      };

      await whileHeld(() => choose('embed-large'));
      await caughtUp();
      assert.deepEqual(await find(person, 'car'), [CAR]);
      assert.equal((await status()).embedded, await count('embeddings'));

      await whileHeld(() => stack.admin.delete('/api/embeddings'));
      await eventually(async () => (await count('embeddings')) === 0);
      await choose('embed-small');
      await caughtUp();
    });

    it('waits for a budget without holding up others', async () => {
      const person = await newPerson(stack);
      const cap = { scope: 'user', scope_id: person.id, period: 'day', usd: 0 };
      const budget = await stack.admin.create('/api/budgets', cap);
      await remember(person, 'Frugal automobile');
      await eventually(async () => (await status()).error);
      const other = await withMemories(CAR);
      await eventually(async () => (await find(other, 'car')).length);
      assert.deepEqual(await find(person, 'frugal'), ['Frugal automobile']);
      assert.ok(!fake.calls.some(({ input }) => /frugal/i.test(input.join())));

      await stack.admin.delete(`/api/budgets/${budget.id}`);
      await choose('embed-large');
      await caughtUp();
    });

    it('keeps the provider of its model', async () => {
      const refusal = await stack.admin.refused(409, 'DELETE', `/api/providers/${provider_id}`);
      assert.match(refusal, /Search by meaning uses this provider/);
      assert.equal((await status()).provider_id, provider_id);
    });

    it('passes what an erased admin paid for to another', async () => {
      const admin = await newPerson(stack, 'admin');
      await admin.expect(200, 'POST', '/api/embeddings', { provider_id, model: 'embed-large' });
      await admin.expect(204, 'POST', '/api/me/erase', { password: admin.password });
      assert.equal(await count('embedding_model WHERE chosen_by = $1', stack.admin.id), 1);
    });

    it('searches by words while the model is silent, and catches up after a restart', async () => {
      fake.fault = 'silence';
      const calls = fake.calls.length;
      const person = await withMemories(CAR);
      await eventually(() => fake.calls.length > calls);
      for (const q of ['blue', 'automobile']) assert.deepEqual(await find(person, q), [CAR]);
      assert.equal(fake.calls.length, calls + 2, 'only the first search waits');

      fake.fault = 503;
      await stack.launcher.restart('chat-1');
      await stack.ready();
      await eventually(async () => /Out of order/.test((await status()).error));
      fake.fault = undefined;
      await caughtUp();
      assert.deepEqual([await find(person, 'car'), (await status()).error], [[CAR], null]);

      await stack.admin.delete('/api/embeddings');
      assert.deepEqual([await find(person, 'car'), await count('embeddings')], [[], 0]);
    });
  });
});
