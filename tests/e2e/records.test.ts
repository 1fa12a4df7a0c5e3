// The audit log, usage, and agents' versions.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { getCsv } from '../support/csv.ts';
import {
  newPerson,
  newProvider,
  newScene,
  range,
  unique,
  type Person,
} from '../support/fixtures.ts';
import { holdLedger } from '../support/holding.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval, startTools, viaUseTool } from '../support/tools.ts';

const TOKENS = ['input', 'cached', 'cache_write', 'output', 'reasoning'].map((k) => `${k}_tokens`);

const pluck = (records, name: string) => records.map((record) => record[name]);

describe('records', () => {
  const stack = useStack();
  const cliOf = ({ token }: Person) => new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });

  describe('the audit log', () => {
    it('lists what people did, and names only what the reader may see', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const project = await ann.create('/api/projects', {
        name: 'Secret plans',
      });
      await ann.patch(`/api/projects/${project.id}`, { name: 'Still secret' });
      await ann.refused(403, 'GET', '/api/users');

      const own = await ann.list('/api/audit');
      assert.deepEqual(
        own.slice(0, 3).map((entry) => [entry.action, entry.outcome, entry.subject_name]),
        [
          ['users list', 'refused', null],
          ['projects update', 'done', 'Still secret'],
          ['projects create', 'done', 'Still secret'],
        ],
      );
      assert.deepEqual(new Set(pluck(own, 'user_id')), new Set([ann.id]));
      assert.deepEqual((await ann.pages('/api/audit', 2)).flat(), own);

      const seen = await stack.admin.list(`/api/audit?user_id=${ann.id}`);
      assert.deepEqual(pluck(seen, 'id'), pluck(own, 'id'));
      assert.equal(seen[0].user_name, (await ann.get('/api/me')).name);
      assert.doesNotMatch(JSON.stringify(seen), /secret/i);
      const exported = await getCsv(stack.admin, `/api/audit/export?user_id=${ann.id}`);
      assert.doesNotMatch(JSON.stringify(exported), /secret/i);

      assert.deepEqual(await bob.list(`/api/audit?subject_id=${project.id}`), []);
      assert.deepEqual(await getCsv(bob, `/api/audit/export?subject_id=${project.id}`), []);
      assert.match(await bob.refused(403, 'GET', `/api/audit?user_id=${ann.id}`), /admin/);

      const actions = async (query: string) =>
        pluck(await ann.list(`/api/audit?${query}`), 'action');
      const both = ['projects update', 'projects create'];
      assert.deepEqual(await actions('action=projects'), both);
      assert.deepEqual(await actions(`subject_id=${project.id}`), both);
      assert.deepEqual(await actions('action=projects+create'), ['projects create']);
      assert.deepEqual(await actions('action=project'), []);
      assert.deepEqual(await actions('outcome=refused'), ['users list']);
      assert.deepEqual(await actions(`from=${own[2].created_at}&to=${own[0].created_at}`), both);
      assert.match(await ann.refused(422, 'GET', '/api/audit?from=monday'), /^from must be a day/);
      assert.match(await ann.refused(422, 'GET', '/api/audit?cursor=x'), /^cursor/);
      assert.match(await cliOf(ann).text('audit', 'list'), /projects update +Still secret +done/);
    });

    it('names what was shared, to those who have it', async () => {
      const ann = await newPerson(stack);
      const { id } = await ann.create('/api/projects', { name: 'Plans' });
      const share = (access: string) =>
        ann.expect(204, 'POST', '/api/shares', { project_id: id, team: true, access });
      const names = async () =>
        pluck(await stack.admin.list(`/api/audit?action=shares&subject_id=${id}`), 'subject_name');
      await share('view');
      assert.deepEqual(await names(), ['Plans']);
      await share('none');
      assert.deepEqual(await names(), [null, null]);
    });

    it('says which agent acted for a person', async () => {
      const ann = await newPerson(stack);
      const scene = await newScene(stack, { owner: ann });
      const run = await startTools(scene, viaUseTool('projects_create', { name: 'By proxy' }));
      const approval = await pendingApproval(scene.chat, run);
      await decide(scene.chat, approval, { allow: true });
      await scene.chat.ended(run);

      const [entry, ...others] = await ann.list('/api/audit?by_agent=true');
      assert.deepEqual(
        [entry.action, entry.subject_name, entry.agent_name, entry.run_id, others],
        ['projects create', 'By proxy', scene.agent.name, approval.run_id, []],
      );
      assert.deepEqual(await ann.list('/api/audit?by_agent=false&action=projects'), []);
      const [seen] = await stack.admin.list(`/api/audit?by_agent=true&user_id=${ann.id}`);
      assert.deepEqual([seen.agent_id, seen.agent_name], [scene.agent.id, null]);
    });

    it('exports every entry once, as text, and enters the export', async () => {
      const ann = await newPerson(stack);
      await ann.patch('/api/me', { name: '=HYPERLINK("x", "Zoë")' });
      const action = unique('bulk');
      await stack.sql(
        `INSERT INTO audit_log (id, user_id, action, outcome, details)
         SELECT gen_random_uuid(), $1, $2, 'done', json_build_object('n', n)
         FROM generate_series(1, 10000) n`,
        ann.id,
        action,
      );
      const lines = await getCsv(ann, `/api/audit/export?action=${action}`);
      assert.equal(lines.length, 10000);
      assert.equal(new Set(lines.map(({ details }) => JSON.parse(details).n)).size, 10000);
      assert.deepEqual(
        [lines[0].user_name, lines[0].by_agent, lines[0].run_id],
        [`'=HYPERLINK("x", "Zoë")`, 'false', ''],
      );
      assert.equal((await ann.list('/api/audit?action=audit+export')).length, 1);

      const saved = await cliOf(ann).text('audit', 'export', '--action', 'audit');
      assert.match(saved, /^\ufeffid,created_at,.*\r\n.*,audit export,.*\r\n$/);
    });
  });

  describe('usage', () => {
    const sums = ({ groups }) => groups.map(({ label, calls, usd }) => [label, calls, usd]);

    /** A call that cost so many tenths of a dollar. */
    const entry = (person: Person, time: string, tenths: number, more = {}) => ({
      id: randomUUID(),
      user_id: person.id,
      created_at: time,
      model: 'small',
      purpose: 'reply',
      input_tokens: 100,
      cached_tokens: 40,
      cache_write_tokens: 10,
      output_tokens: 20,
      reasoning_tokens: 5,
      nano_usd: tenths * 1e8,
      unpriced: false,
      estimated: false,
      own_provider: false,
      milliseconds: 1,
      ...more,
    });
    const enter = (entries: object[]) =>
      stack.sql(
        'INSERT INTO ledger SELECT * FROM json_populate_recordset(NULL::ledger, $1)',
        JSON.stringify(entries),
      );
    const charge = (...call: Parameters<typeof entry>) => enter([entry(...call)]);

    it('shows a real call to its person and to admins, without private names', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const { agent } = await newScene(stack, { owner: ann });
      const project = await ann.create('/api/projects', { name: 'Hidden' });
      const chat = await Chat.create(ann, agent.id, { project_id: project.id });
      const { usd, id } = await chat.run((await chat.ask('Hello')).run_id);
      assert.ok(usd > 0);

      assert.deepEqual(sums(await ann.get('/api/usage?by=agent')), [[agent.name, 1, usd]]);
      assert.deepEqual(sums(await ann.get('/api/usage?by=project')), [['Hidden', 1, usd]]);
      const [call] = await ann.list('/api/ledger');
      assert.deepEqual([call.run_id, call.usd, call.agent_name], [id, usd, agent.name]);

      const { name } = await ann.get('/api/me');
      const seen = (path: string) => stack.admin.get(`${path}&user_id=${ann.id}`);
      assert.deepEqual(sums(await seen('/api/usage?by=user')), [[name, 1, usd]]);
      for (const by of ['agent', 'project'])
        assert.deepEqual(sums(await seen(`/api/usage?by=${by}`)), [
          [`A private ${by} of ${name}`, 1, usd],
        ]);
      const [hidden] = (await seen('/api/ledger?limit=1')).items;
      assert.deepEqual(hidden, {
        ...call,
        agent_name: null,
        project_name: null,
      });

      const nothing = await bob.get(`/api/usage?agent_id=${agent.id}`);
      assert.deepEqual([nothing.total.calls, nothing.total.usd, nothing.groups], [0, 0, []]);
      assert.deepEqual(await bob.list('/api/ledger'), []);
      await bob.refused(403, 'GET', `/api/usage?user_id=${ann.id}`);
      await bob.refused(403, 'GET', `/api/ledger/export?user_id=${ann.id}`);

      await ann.delete(`/api/agents/${agent.id}`);
      assert.deepEqual(sums(await ann.get('/api/usage?by=agent')), [['A deleted agent', 1, usd]]);
      assert.match(await cliOf(ann).text('usage', 'show', '--by', 'project'), /^ +LABEL .*\n +Hidden /m);
    });

    it("gives the ledger's own sums, however much has been added up in advance", async (t) => {
      t.after(() => stack.sql('DELETE FROM usage_quarters')); // other tests enter calls in the past
      const random = seededRandom('usage');
      const oneOf = <T>(choices: T[]) => choices[random(choices.length)];
      const people = [await newPerson(stack), await newPerson(stack)];
      const ids = [randomUUID(), randomUUID()];
      // Three days in which clocks change, with many times on the edge of a quarter of an hour.
      const someTime = () =>
        new Date(Date.UTC(2019, 9, 4, 0, 5 * random(864), 0, oneOf([0, 0, -1, 1]))).toISOString();
      const calls = range(600).map((n) =>
        entry(oneOf(people), n < 590 ? someTime() : new Date().toISOString(), random(9), {
          ...{ agent_id: oneOf([...ids, null]), project_id: oneOf([...ids, null]) },
          ...{ model: oneOf(['a', 'b']), unpriced: n % 3 === 0, estimated: n % 7 === 0 },
          ...Object.fromEntries(TOKENS.map((name) => [name, random(1000)])),
        }),
      );
      await enter(calls);

      async function compare() {
        const [from, to] = [someTime(), oneOf([someTime(), '2200-01-01T00:00:00.000Z'])].sort();
        if (from === to) return;
        const zones = ['UTC', 'Asia/Kathmandu', 'Australia/Lord_Howe', 'America/St_Johns'];
        const [by, time_zone] = [oneOf(['day', 'user', 'agent', 'project', 'model']), oneOf(zones)];
        const reader = oneOf([...people, stack.admin]);
        const [field, value] = oneOf([
          ['model', 'a'],
          ['agent_id', ids[0]],
          ['project_id', ids[1]],
          ['user_id', reader === stack.admin ? people[0].id : reader.id],
        ]);
        const key = { day: 'to_char(created_at AT TIME ZONE $5, \'YYYY-MM-DD\')', model: 'model' }[by];
        const expected = await stack.sql(
          `SELECT ${key ?? `${by}_id`} AS key, count(*)::integer AS calls,
             (sum(nano_usd) * 1e-9)::float8 AS usd, sum(unpriced::integer)::integer AS unpriced_calls,
             sum(estimated::integer)::integer AS estimated_calls,
             ${TOKENS.map((name) => `sum(${name})::integer AS ${name}`).join()}
           FROM ledger WHERE created_at >= $1 AND created_at < $2 AND ${field} = $3
           AND user_id = coalesce($4, user_id) AND $5::text IS NOT NULL GROUP BY 1`,
          ...[from, to, value, reader === stack.admin ? null : reader.id, time_zone],
        );
        const query = new URLSearchParams({ by, time_zone, from, to, [field]: value });
        const { groups } = await reader.get(`/api/usage?${query}`);
        for (const group of groups) delete group.label;
        assert.deepEqual(new Set(groups), new Set(expected), String(query));
      }

      // Each step adds up about another day.
      do await Promise.all(range(8).map(compare));
      while ((await stack.sql('SELECT sum_up_usage(200) AS more'))[0].more);
      const [{ summed }] = await stack.sql(
        'SELECT sum(calls)::integer AS summed FROM usage_quarters WHERE user_id = ANY ($1)',
        pluck(people, 'id'),
      );
      assert.equal(summed, 590);
    });

    it("refuses one person's third export at once, and nobody else's", async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const ledger = await holdLedger(stack);
      const held = range(2).map(() => getCsv(ann, '/api/ledger/export'));
      await ledger.holds(2);
      assert.match(await ann.refused(429, 'GET', '/api/audit/export'), /2 for one person/);
      await getCsv(bob, '/api/audit/export');
      await ledger.release();
      assert.deepEqual(await Promise.all(held), [[], []]);
    });

    it('adds up exactly, by the days of a time zone', async () => {
      const ann = await newPerson(stack);
      await charge(ann, '2020-03-01T18:14:59Z', 1);
      await charge(ann, '2020-03-01T18:15:00Z', 2, {
        model: '=large',
        estimated: true,
      });
      await charge(ann, '2020-03-01T18:15:00Z', 0, { unpriced: true });
      await charge(ann, '2020-03-03T00:00:00Z', 4);
      const usage = (query: string) => ann.get(`/api/usage?from=2020-03-01&${query}`);

      assert.deepEqual((await usage('to=2020-03-02')).total, {
        usd: 0.3,
        calls: 3,
        input_tokens: 300,
        cached_tokens: 120,
        cache_write_tokens: 30,
        output_tokens: 60,
        reasoning_tokens: 15,
        unpriced_calls: 1,
        estimated_calls: 1,
      });
      assert.deepEqual(sums(await usage('time_zone=Asia/Kathmandu')), [
        ['2020-03-01', 1, 0.1],
        ['2020-03-02', 2, 0.2],
        ['2020-03-03', 1, 0.4],
      ]);
      assert.deepEqual(sums(await usage('by=model')), [
        ['small', 3, 0.5],
        ['=large', 1, 0.2],
      ]);
      assert.deepEqual(sums(await usage('by=project&model=small')), [['No project', 3, 0.5]]);
      assert.equal((await ann.get('/api/usage')).total.calls, 0);
      assert.match(await ann.refused(422, 'GET', '/api/usage?time_zone=Paris'), /^time_zone/);

      const calls = (await ann.pages('/api/ledger', 1)).flat();
      const lines = await getCsv(ann, '/api/ledger/export');
      assert.deepEqual(pluck(lines, 'id'), pluck(calls, 'id'));
      assert.deepEqual(
        [lines.length, lines[0].usd, lines[3].usd],
        [4, '0.400000000', '0.100000000'],
      );
      assert.ok(pluck(lines, 'model').includes("'=large"));
    });
  });

  describe("an agent's versions", () => {
    it('keeps each change, and goes back without changing who has the agent', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const { agent, chat, model } = await newScene(stack, {
        owner: ann,
        agent: { instructions: 'First draft' },
      });
      const path = `/api/agents/${agent.id}`;
      await bob.refused(404, 'GET', `${path}/versions`);
      await ann.patch(path, {
        instructions: 'Second draft',
        tools: { shell: 'off' },
      });
      await ann.patch(path, {
        instructions: 'Second draft',
        visibility: 'team',
      });
      await bob.refused(403, 'GET', `${path}/versions`);
      await bob.refused(403, 'POST', `${path}/rollback`, { version: 1 });

      const restored = await cliOf(ann).json('agents', 'rollback', agent.name, '--version', '1');
      assert.deepEqual(
        [restored.instructions, restored.tools, restored.visibility],
        ['First draft', {}, 'team'],
      );
      await chat.ask('Hello');
      assert.match(JSON.stringify(model.calls.at(-1)!.body), /First draft/);

      const versions = (await ann.pages(`${path}/versions`, 2)).flat();
      assert.deepEqual(
        versions.map((v) => [v.version, v.changed, v.restored_from, v.configuration.instructions]),
        [
          [3, ['instructions', 'tools'], 1, 'First draft'],
          [2, ['instructions', 'tools'], null, 'Second draft'],
          [1, [], null, 'First draft'],
        ],
      );
      assert.match(await ann.refused(404, 'POST', `${path}/rollback`, { version: 9 }), /version/);
    });

    it('says why a version cannot come back, and numbers changes made at once', async () => {
      const { admin } = stack;
      const { agent, provider, model } = await newScene(stack);
      const path = `/api/agents/${agent.id}`;
      await admin.patch(path, {
        provider_id: (await newProvider(admin, model)).id,
      });
      await admin.delete(`/api/providers/${provider.id}`);
      assert.match(
        await admin.refused(409, 'POST', `${path}/rollback`, { version: 1 }),
        /^Version 1 .*provider/,
      );

      await Promise.all(
        range(8).map((n) => admin.patch(path, { instructions: `${n}`.padEnd(200000, '語') })),
      );
      const pages = await admin.pages(`${path}/versions`);
      assert.deepEqual(
        pluck(pages.flat(), 'version'),
        range(10).map((n) => 10 - n),
      );
      assert.equal(pages.length, 2);
    });
  });
});
