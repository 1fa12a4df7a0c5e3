// The ledger, and caps that cannot be overshot.

import assert from 'node:assert/strict';
import { afterEach, before, describe, it } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { countTokens, promptTokens, type Call } from '../fakes/call.ts';
import { frame } from '../fakes/format.ts';
import { formatNames } from '../fakes/model.ts';
import { Gate, refuse, stall, type Script } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import {
  newAgent,
  newBusyScene,
  newPerson,
  newScene,
  PRICES,
  range,
  unique,
  type Person,
  type SceneOptions,
} from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { todo } from '../support/tools.ts';

const NANO = 1e9;
const UNPRICED = { provider: { models: [{ id: 'fake-1' }] } };

/** Only output costs anything, at a dollar for 1,000 tokens, which makes sums plain. */
const byOutput = (fields = {}) => ({
  provider: {
    models: [{ id: 'fake-1', input_usd_per_mtok: 0, output_usd_per_mtok: 1000, ...fields }],
  },
});

const costing =
  (usd: number): Script =>
  (call) => {
    call.say('Done.');
    call.finish({ output: Math.min(Math.round(usd * 1000), call.outputLimit ?? Infinity) });
  };

/** Always wants another tool, keeps to the output limit, and writes its own bill. */
function insatiable() {
  const bill = { nano: 0 };
  const script = (call: Call) => {
    const isSummary = call.prompt.tools.length === 0;
    const output = Math.min(call.outputLimit ?? Infinity, isSummary ? 200 : 1200);
    call.say('word'.repeat(output - 20));
    if (!isSummary) call.tool(...todo(unique('task')));
    const input = promptTokens(call.prompt);
    bill.nano += 1000 * (input * PRICES.input_usd_per_mtok + output * PRICES.output_usd_per_mtok);
    call.finish({ input, output });
  };
  return { bill, script };
}

describe('budgets', () => {
  const env = { COVEY_CHAT_COPIES: '2', COVEY_LEASE_MS: '1500', COVEY_RETRY_MS: '10' };
  const stack = useStack({ env });
  let member: Person;
  let other: Person;

  const cap = (scope: string, scope_id: string | null, usd: number, by: Person = stack.admin) =>
    by.create('/api/budgets', { scope, scope_id, usd, period: 'month' });
  const reread = ({ id }) => stack.admin.get(`/api/budgets/${id}`);
  const ledger = 'SELECT to_json(l) AS row FROM ledger l WHERE agent_id = $1 ORDER BY id';
  const entries = async (agent) => (await stack.sql(ledger, agent.id)).map(({ row }) => row);

  /** A cap that leaves this much, whatever earlier tests have spent. */
  async function allow(scope: string, scopeId: string | null, usd: number) {
    const { id, spent_usd } = await cap(scope, scopeId, 0);
    return stack.admin.patch(`/api/budgets/${id}`, { usd: spent_usd + usd });
  }

  async function cappedScene(usd: number, options: SceneOptions = byOutput()) {
    const scene = await newScene(stack, options);
    return { ...scene, budget: await cap('agent', scene.agent.id, usd) };
  }

  before(async () => {
    [member, other] = await Promise.all([newPerson(stack), newPerson(stack)]);
  });

  // After every test, nothing is held and each running total is the sum of its ledger rows.
  afterEach(async () => {
    await eventually(async () => (await stack.sql('TABLE reservations')).length === 0);
    const wrong = await stack.sql(
      `DELETE FROM budgets b RETURNING id, held, spent_now(b) - (SELECT coalesce(sum(nano_usd), 0)
         FROM ledger l WHERE b.scope_id = ANY (scopes_of(l))
         AND l.created_at >= period_began(b.period)) AS gap`,
    );
    assert.deepEqual(
      wrong.filter(({ held, gap }) => held !== '0' || gap !== '0'),
      [],
    );
  });

  for (const copies of [2, 1])
    it(`lets 20 runs at once spend most of a cap and no more, on ${copies} of the chat service`, async () => {
      if (copies === 1) await stack.launcher.down('chat-2', 'SIGTERM');
      const usd = 3;
      const { bill, script } = insatiable();
      const { agent, model } = await newScene(stack, { script, contextTokens: 8000 });
      await allow('team', null, usd);
      await cap('agent', agent.id, 2 * usd);
      const chats = await Promise.all(range(20).map(() => Chat.create(stack.admin, agent.id)));
      const runs = await Promise.all(chats.map((chat) => chat.askInVain('Work for ever.')));

      for (const { error } of runs) assert.match(error, /monthly budget of .* for the team/);
      assert.ok(bill.nano <= usd * NANO && bill.nano > 0.95 * usd * NANO, `${bill.nano} spent`);
      const rows = await entries(agent);
      assert.equal(rows.length, model.calls.length);
      assert.equal(
        rows.reduce((sum, { nano_usd }) => sum + nano_usd, 0),
        bill.nano,
      );
      assert.ok(rows.some(({ purpose }) => purpose === 'summary'));
      for (const copy of range(copies))
        await eventually(() => runs.some(({ id }) => stack.logs(`chat-${copy + 1}`).includes(id)));
    });

  for (const scope of ['team', 'user', 'agent', 'project'])
    it(`stops what falls under a cap with the scope ${scope}, and nothing else`, async () => {
      const options = { ...byOutput(), owner: member, script: costing(1) };
      const { agent, provider, model } = await newScene(stack, options);
      const project = await member.create('/api/projects', { name: unique('project') });
      const chat = await Chat.create(member, agent.id, { project_id: project.id });
      const budget = await allow(scope, { user: member, agent, project }[scope]?.id ?? null, 1.1);
      const { subject } = await member.get(`/api/budgets/${budget.id}`);
      await chat.ask('One');

      const { id, error } = await chat.askInVain('Two');
      const resets = `${budget.resets_at.slice(0, 10)} 00:00 UTC`;
      for (const part of [
        `for ${subject} has $0.10 left`,
        `resets at ${resets}`,
        'an admin can raise',
      ])
        assert.ok(error.includes(part), error);
      assert.equal(model.calls.length, 1);

      const outside = await Chat.create(other, (await newAgent(other, provider)).id);
      await (scope === 'team' ? outside.askInVain('Me too') : outside.ask('Me too'));
      await stack.admin.patch(`/api/budgets/${budget.id}`, { usd: budget.usd + 1 });
      await chat.reply((await chat.retry(id)).run_id);
    });

  it("keeps what a member's own provider claims to cost out of the team's budget", async () => {
    const models = [{ id: 'dear', input_usd_per_mtok: 0, output_usd_per_mtok: 10000 }];
    const provider = await member.create('/api/providers', { kind: 'scripted', models });
    const chat = await Chat.create(member, (await newAgent(member, provider)).id);
    const [team, own] = [await allow('team', null, 0), await allow('user', member.id, 1000)];
    const { usd } = await chat.ended((await chat.send('Hello')).run_id);
    assert.ok(usd > 0);
    assert.equal((await reread(team)).spent_usd, team.spent_usd);
    assert.equal((await cap('team', null, 1)).spent_usd, team.spent_usd);
    assert.equal((await reread(own)).spent_usd.toFixed(9), (own.spent_usd + usd).toFixed(9));
  });

  it('starts a new budget from what was spent, lately and long ago', async () => {
    const { agent, chat } = await newScene(stack, { ...byOutput(), script: costing(1) });
    await chat.ask('One');
    await stack.sql(
      `INSERT INTO ledger SELECT old.* FROM ledger l, jsonb_populate_record(l, jsonb_build_object(
         'id', gen_random_uuid(), 'created_at', period_began('month'))) old WHERE l.agent_id = $1`,
      agent.id,
    );
    assert.equal((await cap('agent', agent.id, 5)).spent_usd, 2);
  });

  it('charges the sender, whoever owns the agent or the chat', async () => {
    const { agent, chat } = await newScene(stack, { owner: member });
    await share(member, { chat_id: chat.id }, other, 'participate');
    await allow('user', member.id, 0);
    await chat.askInVain('Mine');
    await new Chat(other, chat.id).ask('Theirs');
    assert.deepEqual(
      (await entries(agent)).map(({ user_id }) => user_id),
      [other.id],
    );
  });

  for (const period of ['hour', 'day', 'month'])
    it(`starts afresh, warnings included, when the ${period} is over`, async () => {
      const { agent, chat } = await newScene(stack, { ...byOutput(), script: costing(0.6) });
      const input = { scope: 'agent', scope_id: agent.id, period, usd: 1 };
      const budget = await stack.admin.create('/api/budgets', input);
      const resets = new Date(budget.resets_at);
      const end = new Date(budget.created_at);
      end.setUTCMinutes(0, 0, 0);
      if (period === 'hour') end.setUTCHours(end.getUTCHours() + 1);
      else end.setUTCHours(24);
      while (period === 'month' && end.getUTCDate() !== 1) end.setUTCHours(24);
      assert.deepEqual(resets, end);

      const exhaust = `UPDATE budgets SET spent = cap, warned = 95,
        period_start = period_began(period) - $2::interval WHERE id = $1`;
      // A period that has yet to begin counts as this one, so a real roll-over cannot interfere.
      await stack.sql(exhaust, budget.id, `-1 ${period}`);
      await chat.askInVain('Too soon');
      await stack.sql(exhaust, budget.id, `1 ${period}`);
      assert.equal((await reread(budget)).spent_usd, 0);
      await chat.ask('Now');
      const [latest] = (await stack.admin.get('/api/notifications')).items;
      assert.match(latest.text, RegExp(`${agent.name} has reached 50%`));
    });

  for (const format of formatNames)
    it(`lowers the output limit to what is left, in the ${format} format`, async () => {
      const options = { ...byOutput(), format, script: costing(1.5), agent: { reasoning: 'high' } };
      const { chat, model, budget } = await cappedScene(2, options);
      await chat.ask('One');
      await chat.ask('Two');
      await chat.askInVain('Three');
      assert.deepEqual(
        model.calls.map(({ outputLimit }) => outputLimit),
        [2000, 500],
      );
      assert.equal((await reread(budget)).spent_usd, 2);
    });

  it('sets an output limit only under a cap, and never raises one', async () => {
    const { chat, model, agent } = await newScene(stack);
    await chat.ask('Free');
    await cap('agent', agent.id, 100);
    await chat.ask('Capped');
    for (const max_output_tokens of [300, 5]) {
      await stack.admin.patch(`/api/agents/${agent.id}`, { max_output_tokens });
      await chat.ask('Brief');
    }
    assert.deepEqual(
      model.calls.map(({ outputLimit }) => outputLimit),
      [undefined, 8192, 300, 5],
    );
  });

  it('makes a run wait while only reservations are in its way', async () => {
    const gate = new Gate();
    const { chat, agent, model, budget } = await cappedScene(1);
    model.next(gate.hold());
    const first = await chat.send('first');
    await model.call(0);
    assert.equal((await reread(budget)).reserved_usd, 1);

    const wait = async () => {
      const next = await Chat.create(stack.admin, agent.id);
      const { run_id } = await next.send('next');
      const notice = await eventually(async () => (await next.run(run_id)).notice);
      assert.match(notice, /reserved what is left of the monthly budget of \$1\.00 .* Waiting/);
      return { next, run_id };
    };
    const [patient, impatient] = await Promise.all([wait(), wait()]);
    await impatient.next.cancel(impatient.run_id);
    assert.equal(model.calls.length, 1);

    gate.open();
    await chat.reply(first.run_id);
    assert.equal((await patient.next.ended(patient.run_id)).notice, null);
    assert.equal((await entries(agent)).length, 2);
  });

  it('never counts an unknown price as free', async () => {
    const { chat, agent, provider, model } = await newScene(stack, UNPRICED);
    await chat.ask('No cap');
    assert.deepEqual(
      (await entries(agent)).map(({ unpriced, nano_usd }) => [unpriced, nano_usd]),
      [[true, 0]],
    );
    await allow('user', stack.admin.id, 100);
    const { error, budget_refusal } = await chat.askInVain('Capped');
    assert.match(error, /fake-1 has no known price.*under Providers/);
    assert.equal(budget_refusal, 'unpriced');
    const test = { provider_id: provider.id };
    assert.match(await stack.admin.refused(402, 'POST', '/api/providers/test', test), /no known/);
    assert.equal(model.calls.length, 1);

    const models = [{ id: 'fake-1', ...PRICES }];
    await stack.admin.patch(`/api/providers/${provider.id}`, { models });
    await chat.ask('Priced');
    await stack.admin.expect(200, 'POST', '/api/providers/test', test);
    const tests = "SELECT nano_usd FROM ledger WHERE provider_id = $1 AND purpose = 'test'";
    assert.deepEqual(
      (await stack.sql(tests, provider.id)).map(({ nano_usd }) => nano_usd > 0),
      [true],
    );
  });

  it('falls back on a free model, which no cap stops', async () => {
    const free = await newScene(stack, byOutput({ output_usd_per_mtok: 0 }));
    const fallbacks = [{ provider_id: free.provider.id, model: 'fake-1' }];
    const { chat, model } = await cappedScene(0, { agent: { fallbacks } });
    await chat.ask('Anything');
    assert.deepEqual([model.calls.length, free.model.calls.length], [0, 1]);
    assert.equal(free.model.calls[0].outputLimit, undefined);
  });

  for (const format of formatNames)
    it(`prices cached and reasoning tokens once each, in the ${format} format`, async () => {
      const { chat, agent, model } = await cappedScene(1, { format });
      model.next((call) => {
        call.say('Done.');
        call.finish({ input: 1000, cached: 600, output: 300, reasoning: 250 });
      });
      await chat.ask('Hello');
      const [row] = await entries(agent);
      assert.equal(row.nano_usd, 400 * 2000 + 600 * 500 + 300 * 10_000);
      assert.deepEqual(
        [row.input_tokens, row.cached_tokens, row.output_tokens, row.estimated],
        [1000, 600, 300, false],
      );
      if (format === 'chat') assert.equal(row.reasoning_tokens, 250);
      assert.equal((await chat.get()).usd, row.nano_usd / NANO);
    });

  it('warns once each at 50, 80 and 95%, those whom it concerns', async () => {
    const { chat, agent, model } = await cappedScene(10, { ...byOutput(), owner: member });
    const levels = async (person: Person, name: string) =>
      (await person.list('/api/notifications'))
        .filter(({ text, path }) => text.includes(name) && path === '/budgets')
        .map(({ text }) => Number(/(\d+)%/.exec(text)![1]));
    const steps: [number, number[]][] = [
      [4.9, []],
      [0.1, [50]],
      [1, [50]],
      [2, [80, 50]],
      [1.5, [95, 80, 50]],
      [0.2, [95, 80, 50]],
    ];
    for (const [usd, expected] of steps) {
      model.next(costing(usd));
      await chat.ask('More');
      assert.deepEqual(await levels(member, agent.name), expected);
    }
    // The admin who set the cap is told too, but not the name of a private agent.
    assert.deepEqual(await levels(stack.admin, '$10.00 for an agent of'), [95, 80, 50]);
    assert.deepEqual(await levels(stack.admin, agent.name), []);
    assert.deepEqual(await levels(other, '$10.00'), []);

    const [newest, next] = await member.list('/api/notifications');
    await member.expect(204, 'POST', '/api/notifications/read', { through: next.id });
    assert.deepEqual(await member.list('/api/notifications?unread=true'), [newest]);
  });

  it('tells whoever set a cap of its first refusal, and again once it has been changed', async () => {
    const owner = await newPerson(stack);
    const { chat, budget } = await cappedScene(0.000001, { owner });
    const told = async (person: Person) =>
      (await person.list('/api/notifications')).filter(({ text }) => /\$0\.00000\d .* has begun to refuse/.test(text)).length;
    await chat.askInVain('One');
    await chat.askInVain('Two');
    assert.deepEqual([await told(stack.admin), await told(owner)], [1, 0]);
    await stack.admin.patch(`/api/budgets/${budget.id}`, { usd: 0.000002 });
    await chat.askInVain('Three');
    assert.equal(await told(stack.admin), 2);
  });

  it('charges a cancelled call an estimate, whether or not it had begun to answer', async () => {
    const said = 'word'.repeat(100);
    const { chat, agent, model } = await cappedScene(1, {});
    const listener = await chat.listen();
    model.next(stall(said), (call) => call.closed);
    const first = await chat.send('One');
    await listener.untilText(first.run_id, said);
    await chat.cancel(first.run_id);
    const second = await chat.send('Two');
    await model.call(1);
    await chat.cancel(second.run_id);

    await eventually(async () => (await entries(agent)).length === 2);
    const rows = await entries(agent);
    assert.deepEqual(
      rows.map(({ estimated, output_tokens }) => [estimated, output_tokens]),
      [
        [true, countTokens(said)],
        [true, 0],
      ],
    );
    assert.ok(rows.every(({ nano_usd }) => nano_usd > 0));
  });

  it("holds a long prompt to the cap at its maker's higher rate", async () => {
    // Past 100,000 tokens, this model costs five times its listed price.
    const id = 'claude-haiku-5-5';
    const { chat, model, budget } = await cappedScene(5, { ids: [id], ...byOutput({ id }) });
    model.next((call) => {
      call.say('Done.');
      call.finish({ input: 100_001, output: call.outputLimit });
    });
    await chat.ended((await chat.send('7 '.repeat(50_001))).run_id);
    assert.deepEqual([model.calls[0].outputLimit, (await reread(budget)).spent_usd], [1000, 5]);
  });

  it('charges what a provider says it billed, if that is more than its prices give', async () => {
    const bills = [
      { cost: 0.5, is_byok: false, cost_details: { upstream_inference_cost: 0.5 } },
      { cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 2 } },
      { cost_in_usd_ticks: 3e10 },
      { cost: 700 }, // in nobody knows what
    ];
    const { chat, model, agent } = await newScene(stack, byOutput());
    for (const bill of bills) {
      model.next((call) => {
        call.say('Done.');
        call.raw(frame({ usage: { prompt_tokens: 5, completion_tokens: 1, ...bill } }));
        call.hangUp();
      });
      await chat.ended((await chat.send('Hi')).run_id);
    }
    const charged = (await entries(agent)).map(({ nano_usd }) => nano_usd / NANO);
    assert.deepEqual(charged, [0.5, 2.25, 3, 0.001]);
  });

  it('reserves for reasoning that xAI leaves out of the output limit', async () => {
    const { chat, model } = await cappedScene(33, {
      provider: { ...byOutput().provider, kind: 'xai' },
    });
    await chat.ended((await chat.send('Hi')).run_id);
    assert.equal(model.calls[0].outputLimit, 1000);
  });

  for (const [format, id] of [
    ['responses', 'gpt-6.2-sol'],
    ['anthropic', 'claude-sonnet-5-5'],
  ] as const)
    it(`charges for the time that ${id} thought unseen before it was stopped`, async () => {
      const options = { format, ids: [id], agent: { max_output_tokens: 20 } };
      const { chat, model, agent } = await newScene(stack, options);
      model.next(async (call) => {
        call.raw('');
        await call.closed;
      });
      const { run_id } = await chat.send('Think');
      await model.call(0);
      await delay(250); // at 100 tokens a second, enough for the limit
      await chat.cancel(run_id);
      const row = await eventually(async () => (await entries(agent))[0]);
      assert.deepEqual([row.estimated, row.output_tokens], [true, 20]);
    });

  it('enters a refused call, at no cost', async () => {
    const { chat, agent, model } = await cappedScene(1, {});
    model.next(refuse(503));
    await chat.ask('Hello');
    assert.deepEqual(
      (await entries(agent)).map(({ nano_usd }) => nano_usd > 0),
      [false, true],
    );
  });

  it('refunds nothing when a chat is deleted, even in the middle of a call', async () => {
    const { chat, agent } = await newBusyScene(stack);
    const budget = await cap('agent', agent.id, 1);
    await stack.admin.delete(chat.path);
    await eventually(async () => (await reread(budget)).spent_usd > 0);
    for (const change of ['DELETE FROM ledger', 'UPDATE ledger SET nano_usd = 0'])
      await assert.rejects(stack.sql(change), /append-only/);
  });

  it('charges an estimate for the call of a killed worker, within what it had reserved', async () => {
    const { chat, agent, model, budget } = await cappedScene(6);
    model.next(stall('Half'), costing(100));
    const { run_id } = await chat.send('Hello');
    await model.call(0);
    await stack.launcher.kill('chat-1');
    await stack.ready();
    await eventually(() => chat.reply(run_id));
    assert.deepEqual(
      (await entries(agent)).map(({ estimated, output_tokens }) => [estimated, output_tokens]),
      [
        [true, 4096],
        [false, 6000 - 4096],
      ],
    );
    assert.equal((await reread(budget)).spent_usd, 6);
  });

  it('lets members cap only what is theirs, and undo no cap of an admin', async () => {
    const { agent } = await newScene(stack, { owner: member });
    const attempt = (status: number, by: Person, scope: string, scope_id?: string) =>
      by.refused(status, 'POST', '/api/budgets', { scope, scope_id, period: 'day', usd: 1 });
    await attempt(403, member, 'team');
    await attempt(403, member, 'user', other.id);
    await attempt(404, other, 'agent', agent.id);
    await attempt(404, member, 'project', agent.id);
    assert.match(await attempt(422, member, 'agent'), /scope_id/);
    await share(member, { agent_id: agent.id }, other, 'participate');
    await attempt(403, other, 'agent', agent.id);

    const own = await cap('user', member.id, 50, member);
    const imposed = await cap('agent', agent.id, 60);
    await member.patch(`/api/budgets/${own.id}`, { usd: 70 });
    await other.refused(404, 'GET', `/api/budgets/${own.id}`);
    await stack.admin.patch(`/api/budgets/${own.id}`, { usd: 40 });
    for (const { id } of [own, imposed]) {
      await member.refused(403, 'PATCH', `/api/budgets/${id}`, { usd: 1000 });
      await member.refused(403, 'DELETE', `/api/budgets/${id}`);
    }
    await stack.admin.refused(422, 'PATCH', `/api/budgets/${own.id}`, { usd: -1 });
  });
});
