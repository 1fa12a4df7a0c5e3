import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { answerTo, drip, Gate, stall } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newScene, range } from '../support/fixtures.ts';
import { useStack, type Stack } from '../support/stack.ts';

const RECOVERY_MS = 15_000;
const SHORT_LEASE_MS = 1500;
const DEATHS_ALLOWED = 4;

/** Starts runs while the second of two chat copies is down, so that they are the first's. */
async function onFirstCopy<T>(stack: Stack, start: () => Promise<T>) {
  await stack.launcher.down('chat-2', 'SIGTERM');
  const result = await start();
  await stack.launcher.up('chat-2');
  return result;
}

for (const copies of [1, 2])
  describe(`kill -9 with default settings and ${copies} of the chat service`, () => {
    const stack = useStack({ env: { COVEY_CHAT_COPIES: String(copies) } });

    it('answers 20 streaming and 20 queued turns, once each', async () => {
      const gate = new Gate();
      const { model, agent } = await newScene(stack, { script: gate.hold() });
      const begin = async (n: number) => {
        const chat = await Chat.create(stack.admin, agent.id);
        const listener = await chat.listen();
        const [streaming, queued] = [await chat.send(`a${n}`), await chat.send(`b${n}`)];
        await listener.untilText(streaming.run_id, answerTo(''));
        return { n, chat, listener, runs: [streaming.run_id, queued.run_id] };
      };
      const beginTen = (from: number) => Promise.all(range(10).map((n) => begin(from + n)));
      const turns = await (copies === 1 ? beginTen(0) : onFirstCopy(stack, () => beginTen(0)));
      turns.push(...(await beginTen(10)));

      // With two copies, the one that is killed stays down, so the other has to take over.
      await (copies === 1 ? stack.launcher.kill('chat-1') : stack.launcher.down('chat-1'));
      const interrupted = () => model.calls.slice(0, 20).filter(({ isClosed }) => isClosed);
      const resumed = () => model.calls.filter(({ isClosed }) => !isClosed).length === 20;
      await eventually(
        () => model.calls.length > 20 && resumed(),
        'the runs to go on',
        RECOVERY_MS,
      );
      const restarted = interrupted().map(({ question }) => question);
      assert.ok(restarted.length >= 20 / copies);
      gate.open();

      for (const { n, chat, listener, runs } of turns) {
        await listener.untilRun(runs[1]);
        const expected = dialogue(`a${n}`, `b${n}`);
        assert.deepEqual(await chat.texts(), expected);
        assert.deepEqual(
          runs.map((id) => listener.text(id)),
          [expected[1], expected[3]],
        );
        assert.equal(listener.of('message').length, 4);
        if (restarted.includes(`a${n}`)) assert.ok(listener.of('reset', runs[0]).length > 0);
      }
      assert.equal(model.calls.length, 40 + restarted.length);
    });
  });

describe('a chat service that dies', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: String(SHORT_LEASE_MS) } });

  it('has its run recovered while a housekeeping sweep is stuck', async () => {
    const { chat, model, gate, first } = await newBusyScene(stack);
    const lock = await stack.connect();
    try {
      await lock.query('BEGIN; LOCK TABLE discarded_folders');
      const stuck = "SELECT FROM pg_locks WHERE relation = 'discarded_folders'::regclass AND NOT granted";
      await eventually(async () => (await stack.sql(stuck)).length);
      await stack.launcher.kill('chat-1');
      await eventually(() => model.calls.length === 2, 'the run to go on', RECOVERY_MS);
    } finally {
      await lock.end();
    }
    gate.open();
    await stack.ready();
    await chat.ended(first.run_id, 'completed');
  });

  it('leaves no chat busy and mute', async () => {
    const { chat, first } = await newBusyScene(stack);
    await stack.launcher.kill('chat-1');
    await stack.ready();
    await chat.ask('second');
    await chat.ended(first.run_id);
    assert.deepEqual(await chat.texts(), dialogue('first', 'second'));
  });

  it('loses none of the messages typed during a long turn, nor their order or keys', async () => {
    const { chat, model } = await newBusyScene(stack);
    const send = (text: string) => chat.send(text, { dedupe_key: text });
    for (const text of 'BCD') await send(text);
    const last = await send('E');
    await stack.launcher.kill('chat-1');
    await stack.ready();
    assert.deepEqual(await send('E'), last);
    await chat.ended(last.run_id);
    assert.deepEqual(
      model.calls.slice(1).map(({ question }) => question),
      ['first', ...'BCDE'],
    );
    assert.deepEqual(await chat.texts(), dialogue('first', ...'BCDE'));
  });

  it('does not take a run up again that was cancelled meanwhile', async () => {
    const { chat, model, first } = await newBusyScene(stack);
    // Without the scheduler, nothing recovers the run before it is cancelled.
    await stack.launcher.down('scheduler');
    await stack.launcher.kill('chat-1');
    await eventually(() => chat.cancel(first.run_id)).finally(() => stack.launcher.up('scheduler'));
    await sleep(2 * SHORT_LEASE_MS);
    await chat.ask('second');
    assert.equal(model.calls.length, 2);
  });

  it('ends a /v1 stream with an error rather than a finished reply', async () => {
    const { agent, model } = await newScene(stack);
    model.next(stall('Half'));
    const client = new OpenAI({ baseURL: `${stack.url}/v1`, apiKey: stack.admin.token });
    const messages = [{ role: 'user', content: 'Hello' } as const];
    const stream = client.chat.completions.stream({ model: agent.name, messages });
    const rejected = assert.rejects(stream.finalContent());
    await stream.emitted('content');
    await stack.launcher.kill('chat-1');
    await rejected;
    await stack.ready();
  });

  it('fails a run visibly that keeps killing it, but not its neighbours or its chat', async () => {
    const { chat, model } = await newScene(stack);
    const neighbour = await newScene(stack, { script: stall('Half') });
    const listener = await chat.listen();
    model.next(...range(DEATHS_ALLOWED).map(() => stall('Half')));
    const [poison, next] = [await chat.send('poison'), await chat.send('next')];
    const innocent = await neighbour.chat.send('innocent');
    for (const death of range(DEATHS_ALLOWED)) {
      assert.equal((await model.call(death)).question, 'poison');
      if (death < DEATHS_ALLOWED - 1) await neighbour.model.call(death);
      // Its last try is answered, if slowly, so it ends unless it is run beside the culprit's.
      if (death === DEATHS_ALLOWED - 2) neighbour.model.script = drip('Slowly', 100);
      await stack.launcher.kill('chat-1');
    }
    const { error } = await listener.untilRun(poison.run_id, 'failed');
    assert.ok(error);
    await listener.untilRun(next.run_id);
    assert.equal((await chat.page()).runs[0].error, error);
    assert.equal(model.calls.length, DEATHS_ALLOWED + 1);
    await neighbour.chat.ended(innocent.run_id);
  });
});

describe('a lease', () => {
  const stack = useStack({
    env: { COVEY_LEASE_MS: String(SHORT_LEASE_MS), COVEY_CHAT_COPIES: '2' },
  });

  it('is renewed for as long as the model is silent', async () => {
    const { chat, model, gate, first } = await newBusyScene(stack);
    await sleep(3 * SHORT_LEASE_MS);
    gate.open();
    await chat.ended(first.run_id);
    assert.equal(model.calls.length, 1);
  });

  it('once lost makes its worker pay for all that the model may have written meanwhile', async () => {
    const { chat, model } = await newScene(stack, { agent: { max_output_tokens: 500 } });
    model.next(stall('Half'));
    const { run_id } = await chat.send('Hello');
    await model.call(0);
    // As if it woke from a freeze before the sweep had charged its call.
    await stack.launcher.down('scheduler');
    await stack.sql('UPDATE runs SET lease = gen_random_uuid() WHERE id = $1', run_id);
    const charge = async () =>
      (await stack.sql('SELECT output_tokens::integer FROM ledger WHERE run_id = $1', run_id))[0];
    const charged = await eventually(charge).finally(() => stack.launcher.up('scheduler'));
    assert.equal(charged.output_tokens, 500);
    await chat.ended(run_id);
  });

  for (const order of ['before', 'after'])
    it(`once lost stops a frozen worker from writing, if it wakes ${order} its successor ends`, async () => {
      const [stale, fresh] = [new Gate(), new Gate()];
      const { chat, model } = await newScene(stack);
      model.next(stale.hold('Stale ', 'answer'), fresh.hold('Fresh ', 'answer'));
      const listener = await chat.listen();
      const { run_id } = await onFirstCopy(stack, async () => {
        const sent = await chat.send('Hello');
        await listener.untilText(sent.run_id, 'Stale ');
        return sent;
      });

      const thaw = stack.launcher.freeze('chat-1');
      await model.call(1);
      stale.open();
      await model.calls[0].closed;
      if (order === 'after') {
        fresh.open();
        await eventually(
          async () =>
            (
              await stack.sql(
                'SELECT 1 FROM runs WHERE id = $1 AND finished_at IS NOT NULL',
                run_id,
              )
            ).length,
        );
      }
      thaw();
      // A graceful stop waits for the stale worker's attempt to write.
      await stack.launcher.kill('chat-1', 'SIGTERM');
      fresh.open();

      await listener.untilRun(run_id);
      await stack.ready();
      assert.deepEqual(await chat.texts(), ['Hello', 'Fresh answer']);
      assert.equal(listener.text(run_id), 'Fresh answer');
      assert.equal(model.calls.length, 2);
    });
});

describe('a worker whose run has been taken from it between two steps', () => {
  const stack = useStack();

  it('calls no model', async () => {
    const { model, chat } = await newScene(stack);
    // Loading the agent, which comes before the transcript, has to wait for this.
    const blocker = await stack.connect();
    await blocker.query('BEGIN; LOCK TABLE agent_tools');
    const { run_id } = await chat.send('Hello');
    const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
    await eventually(async () => (await stack.sql(waiting)).length > 0);
    const take = 'UPDATE runs SET lease = gen_random_uuid(), deadline = in_ms(500) WHERE id = $1';
    await blocker.query(take, [run_id]);
    await blocker.query('COMMIT');

    assert.equal((await chat.reply(run_id)).text, answerTo('Hello'));
    assert.equal(model.calls.length, 1);
  });
});
