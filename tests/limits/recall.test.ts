// The limits on what is recalled, reflected on and searched for.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { json, Site } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, type Person } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';
import { holdTo } from './gauge.ts';
import { trialsOn, whole } from './trials.ts';

/** Different for each number, and not like any other by its stem or by a slip. */
const word = (i: number) => `z${(7919 * (i + 99)).toString(36)}x${i}`;
const facts = (text: string) => new Set(text.match(/Fact\d+/g)).size;
const SLOW = { cpuMs: 5000, overCpuMs: 5000 };

const stack = useStack();
const { holds, post } = trialsOn(stack);

async function newMind(count: number, { length = 0, pinned = false, contextTokens = 1e6 } = {}) {
  const owner = await newPerson(stack);
  for (const i of range(count)) {
    const text = `Fact${i} of the quail `.padEnd(length, `${word(i)} `);
    await owner.create('/api/memories', { text, pinned });
  }
  return { owner, ...(await newScene(stack, { owner, contextTokens, script: say('Done.') })) };
}

const search = async (who: Person, q: string) =>
  (await who.get(`/api/passages?q=${encodeURIComponent(q)}`)).items;

describe('a limit on recall', () => {
  const recalls = (options: object) => async (count: number) => {
    const { chat, model } = await newMind(count, options);
    await chat.ask('What of the quail?');
    whole(facts(model.calls[0].question), count);
  };

  holds('the passages for a message', [6, 60], /Cut at 6\./, recalls({}));
  holds('their bytes', [5, 50], /Cut at 5\./, recalls({ length: 1000 }));
  holds('a small window', [3, 30], /Cut at 3\./, recalls({ length: 500, contextTokens: 8000 }));
  holds('the least room', [2, 20], /Cut at 2\./, recalls({ length: 600, contextTokens: 4000 }));

  holds('pinned memories, whose rest come later', [5, 20], /Cut at 5\./, async (count) => {
    const { chat, model } = await newMind(count, { length: 1000, pinned: true });
    for (let i = 0; i < count / 5; i++) await chat.ask('Hello');
    assert.equal(facts(model.calls.at(-1)!.rawBody), count);
    whole(facts(model.calls[0].question), count);
  });

  const finds = (length: number) => async (count: number) => {
    const scene = await newMind(count, { length });
    await runTool(scene, 'memory_search', { query: 'quail' });
    whole(facts(scene.model.calls[1].question), count);
  };

  holds('the memories that an agent finds', [20, 200], /Cut at 20\./, finds(0));
  holds('the bytes of those', [8, 80], /Cut at 8\./, finds(1000));
});

describe('a limit on reflection', () => {
  const changes = (count: number, from = 0) =>
    say(JSON.stringify({ changes: range(count).map((i) => ({ text: `New ${from + i}` })) }));

  async function newReflection(...args: Parameters<typeof newMind>) {
    const mind = await newMind(...args);
    await mind.owner.patch('/api/reflection', { agent_id: mind.agent.id });
    mind.model.script = changes(0);
    return { ...mind, reflect: () => mind.owner.expect(200, 'POST', '/api/reflection/run') };
  }

  for (const [what, length, sizes, cut] of [
    ['bytes', 1000, [12, 120], /Cut at 12\./],
    ['number', 0, [200, 300], /Cut at 200\./],
  ] as const) {
    holds(
      `the ${what} of the memories that it reads`,
      [...sizes],
      cut,
      async (count) => {
        const { model, reflect } = await newReflection(count, { length });
        await reflect();
        assert.match(model.calls[0].question, RegExp(`Fact${count - 1} `));
        whole(facts(model.calls[0].question), count);
      },
      SLOW,
    );

    holds(
      `the ${what} of the messages that it reads`,
      [...sizes],
      cut,
      async (count) => {
        const { chat, model, reflect } = await newReflection(0);
        let last;
        for (const i of range(count))
          last = await chat.send(`Fact${i} `.padEnd(length, 'a '), { queue: 'collect' });
        await chat.ended(last.run_id);
        await reflect();
        assert.match(model.calls.at(-1)!.question, RegExp(`1\\. Fact${count - 1}\\b`));
        whole(facts(model.calls.at(-1)!.question), count);
      },
      SLOW,
    );
  }

  holds('the characters of a message that it reads', [1000, 100_000], /Cut at 1000\./, async (n) => {
    const { chat, model, reflect } = await newReflection(0);
    await chat.ask('語'.repeat(n));
    await reflect();
    whole(model.calls.at(-1)!.question.split('語').length - 1, n);
  });

  holds('its proposals at a time', [20, 200], /Cut at 20\./, async (count) => {
    const { model, reflect } = await newReflection(1);
    model.next(changes(count));
    const { proposed } = await reflect();
    assert.match(model.calls[0].prompt.system, /at most 20 changes/);
    whole(proposed, count);
  });

  holds('the proposals that wait', [100, 1000], /most 100 .*Accept or reject/, async (count) => {
    const { owner, model, reflect } = await newReflection(0);
    for (let made = 0; made < count; made += 20) {
      await owner.create('/api/memories', { text: `News ${made}` });
      model.next(changes(20, made));
      await reflect().finally(() => assert.ok(model.calls.length <= 5, 'It paid in vain'));
    }
    whole((await owner.list('/api/proposals')).length, count);
  });
});

describe('a limit on search', () => {
  holds('a passage', [1200, 1_200_000], /Cut at 1200\./, async (size) => {
    const owner = await newPerson(stack);
    const { id } = await owner.create('/api/documents?name=a.txt', Buffer.alloc(size, 'q'));
    const lengths = 'SELECT max(octet_length(text)), sum(length(text)) FROM passages';
    const read = async () => (await stack.sql(`${lengths} WHERE subject_id = $1`, id))[0];
    await eventually(async () => Number((await read()).sum) === size);
    whole((await read()).max, size);
  });

  holds("a question's words", [200, 1000], /Cut at 0\./, async (count) => {
    const { chat, model } = await newMind(1);
    const others = range(count - 1).map((i) => (i + 36).toString(36));
    await chat.ask(`${others.join(' ')} quail`);
    whole(facts(model.calls[0].question), 1);
  });

  holds("a message's characters", [4000, 400_000], /Cut at 0\./, async (length) => {
    const { chat, model } = await newMind(1);
    await chat.ask(' quail'.padStart(length, '— '));
    whole(facts(model.calls[0].question), 1);
  });

  it('ranks the passage with two common words first, among 1,400 or 15,000', async (t) => {
    for (const count of [1400, 15_000]) {
      const owner = await newPerson(stack);
      const memories = ['Only quail', 'Only plover', 'Both quail and plover'];
      const [quail, plover] = await Promise.all(
        memories.map((text) => owner.create('/api/memories', { text })),
      );
      await stack.sql(
        `INSERT INTO passages (subject_id, position, shelf, owner_id, weight, words, title, text)
         SELECT subject_id, n, shelf, owner_id, weight, words, title, text
         FROM passages, generate_series(1, $2::integer) n WHERE subject_id = ANY ($1)`,
        [quail.id, plover.id],
        count / 2,
      );
      const find = async () => assert.match((await search(owner, 'quail plover'))[0].text, /Both/);
      t.diagnostic(await holdTo(stack, { cpuMs: 300, mib: 16 }, [[`${count}`, find]]));
    }
  });

  holds('the words that count', [16, 48], /Cut at 16\./, async (count) => {
    const owner = await newPerson(stack);
    const words = range(count).map(word);
    for (const text of words) await owner.create('/api/memories', { text });
    const { items } = await owner.get(`/api/passages?limit=100&q=${words.join('+')}`);
    whole(items.length, count);
  });

  holds('the typos that are put right', [4, 40], /Cut at 0\./, async (count) => {
    const { owner } = await newMind(1);
    const unknown = range(count - 1).map((i) => word(1000 + i));
    whole((await search(owner, `${unknown.join(' ')} quaill`)).length, 1);
  });

  describe('by meaning', () => {
    const site = new Site();
    after(() => site.stop());

    before(async () => {
      await site.start();
      const embedding = Array(8192).fill(1);
      site.put('/embeddings', (visit, response) => {
        const data = JSON.parse(visit.body).input.map((_, index) => ({ index, embedding }));
        json({ data })(visit, response);
      });
      const input = { kind: 'openai-compatible', base_url: site.url, visibility: 'team' };
      const provider_id = (await post('/api/providers', input)).id;
      await stack.sql('DELETE FROM passages');
      await post('/api/embeddings', { provider_id, model: 'wide', usd_per_mtok: 0 });
    });

    /** Has one memory, and signatures of 20 MiB that are half as like any question as that is. */
    async function newReader() {
      const owner = await newPerson(stack);
      const { id } = await owner.create('/api/memories', { text: 'Partridge' });
      const own = `embeddings WHERE passage_id = (SELECT id FROM passages WHERE subject_id = '${id}')`;
      await eventually(async () => (await stack.sql(`SELECT FROM ${own}`)).length);
      await stack.sql(`SET session_replication_role = replica;
        UPDATE vocabulary SET uses = 20001 WHERE word = shelf AND shelf = (SELECT shelf FROM ${own});
        INSERT INTO embeddings (passage_id, model_id, shelf, signature, vector)
        SELECT passage_id * 100000 + n, model_id, shelf, decode(repeat('55', 1024), 'hex'), ''
        FROM generate_series(1, 20000) n, ${own}`);
      return {
        finds: async () => (await search(owner, 'bird')).length,
        /** From then on, the memory is found only while the cache has its signature. */
        spoil: () =>
          stack.sql(`UPDATE embeddings SET signature = decode(repeat(
            CASE get_byte(signature, 0) WHEN 0 THEN 'ff' ELSE '00' END, 1024), 'hex')
            WHERE passage_id = (SELECT passage_id FROM ${own})`),
      };
    }

    holds(
      'the cache',
      [6, 12],
      /Cut at 0\./,
      async (count) => {
        const first = await newReader();
        assert.equal(await first.finds(), 1);
        await first.spoil();
        for (let i = 0; i < count - 1; i++) assert.equal(await (await newReader()).finds(), 1);
        whole(await first.finds(), 1);
      },
      { cpuMs: 20_000, overCpuMs: 20_000, mib: 250 },
    );
  });
});
