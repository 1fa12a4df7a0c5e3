import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo, die, echo, Gate, refuse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const COLLECT_WINDOW_MS = 1500;

// With two copies, each rule has to hold between processes. With so long a lease, nothing here
// can be the work of a renewal or of recovery.
const env = { COVEY_CHAT_COPIES: '2', COVEY_LEASE_MS: '120000', COVEY_RETRY_MS: '10' };

describe('runs', () => {
  const stack = useStack({ env });

  it('answer a message with one model call', async () => {
    const { chat, model } = await newScene(stack);
    const { message_id, run_id, chat_id } = await chat.send('Hello');
    const run = await chat.ended(run_id);
    const [question, answer] = await chat.messages();
    assert.deepEqual(
      [question.id, question.run_id, question.chat_id],
      [message_id, run_id, chat_id],
    );
    assert.deepEqual(
      [answer.text, answer.model, answer.turn],
      [answerTo('Hello'), 'fake-1', run.turn],
    );
    assert.ok(Date.parse(run.created_at) <= Date.parse(run.started_at));
    assert.ok(Date.parse(run.started_at) <= Date.parse(run.finished_at));
    assert.equal(model.calls.length, 1);
    assert.deepEqual((await chat.page()).runs, []);
  });

  it('refuse a message with nothing in it', async () => {
    const { chat } = await newScene(stack);
    for (const text of ['', ' \n'])
      assert.match(
        await stack.admin.refused(422, 'POST', `${chat.path}/messages`, { text }),
        /text/,
      );
  });

  it('give each of many people their own answer and nobody else’s', async () => {
    const script = async (call) => {
      await sleep(call.question.charCodeAt(5) % 16);
      echo(call);
    };
    const { agent, model } = await newScene(stack, { script, agent: { visibility: 'team' } });
    const people = await Promise.all(range(3).map(() => newPerson(stack)));
    const converse = async (n: number) => {
      const chat = await Chat.create(people[n % 3], agent.id);
      const words = [unique('word'), unique('word')];
      for (const word of words) await chat.ask(word);
      assert.deepEqual(await chat.texts(), dialogue(...words));
    };
    await Promise.all(range(30).map(converse));
    assert.equal(model.calls.length, 60);
  });

  describe('a followup', () => {
    it('is stored at once, but reaches the model only at its turn', async () => {
      const { chat, model, gate, first } = await newBusyScene(stack);
      const sent = [await chat.send('B'), await chat.send('C')];
      const { items, runs } = await chat.page();
      assert.deepEqual(
        items.map(({ text }) => text),
        ['first', 'B', 'C'],
      );
      assert.deepEqual(
        runs.map(({ id, status }) => [id, status]),
        [[first.run_id, 'running'], ...sent.map(({ run_id }) => [run_id, 'queued'])],
      );
      assert.equal((await chat.get()).busy, true);

      gate.open();
      await chat.ended(sent[1].run_id);
      const all = dialogue('first', 'B', 'C');
      assert.deepEqual(await chat.texts(), all);
      assert.deepEqual(
        model.calls.map(({ texts }) => texts),
        [1, 3, 5].map((n) => all.slice(0, n)),
      );
      assert.equal((await chat.get()).busy, false);
    });

    it('never runs beside another run of its chat, however many are sent at once', async () => {
      let active = 0;
      let most = 0;
      const script = async (call) => {
        most = Math.max(most, ++active);
        await sleep(5);
        active--;
        echo(call);
      };
      const { chat } = await newScene(stack, { script });
      const sent = await Promise.all(range(20).map((n) => chat.send(`m${n}`)));
      for (const { run_id } of sent) await chat.ended(run_id);
      const texts = await chat.texts();
      assert.deepEqual(texts, dialogue(...texts.filter((text) => /^m\d+$/.test(text))));
      assert.deepEqual([most, new Set(texts).size], [1, 40]);
    });

    it('is kept from running early by PostgreSQL itself', async () => {
      const { chat } = await newBusyScene(stack);
      const { run_id } = await chat.send('second');
      const [running] = await stack.sql(
        "SELECT to_jsonb(runs) AS row FROM runs WHERE chat_id = $1 AND status = 'running'",
        chat.id,
      );
      const twin = { ...running.row, id: run_id, turn: running.row.turn + 1 };
      const connection = await stack.connect();
      await connection.query('BEGIN');
      await connection.query('DELETE FROM runs WHERE id = $1', [run_id]);
      const insert = 'INSERT INTO runs SELECT * FROM jsonb_populate_record(NULL::runs, $1)';
      await assert.rejects(connection.query(insert, [twin]), {
        code: '23505',
        detail: /\(chat_id\)/,
      });
      await connection.end();
    });

    it('starts after a failed run, too', async () => {
      const { chat, model, gate } = await newBusyScene(stack);
      model.next(refuse(401));
      const [doomed, next] = [await chat.send('doomed'), await chat.send('next')];
      gate.open();
      await chat.ended(doomed.run_id, 'failed');
      await chat.ended(next.run_id);
    });

    it('shows in the queues that admins see', async () => {
      const { chat, gate } = await newBusyScene(stack);
      const counts = async () => {
        const [{ queued, running, waiting, overdue }] = await stack.admin.list('/api/queues');
        return { queued, running, waiting, overdue };
      };
      const before = await counts();
      const { run_id } = await chat.send('second');
      assert.deepEqual(await counts(), { ...before, queued: before.queued + 1, overdue: 0 });
      gate.open();
      await chat.ended(run_id);
      assert.deepEqual(await counts(), { ...before, running: before.running - 1 });
    });
  });

  describe('a dedupe key', () => {
    it('gives one message and one run when raced, and again after the run has ended', async () => {
      const { chat, model } = await newScene(stack);
      const send = () => chat.send('Once', { dedupe_key: 'key' });
      const [first, ...others] = await Promise.all(range(10).map(send));
      await chat.ended(first.run_id);
      for (const other of [...others, await send()]) assert.deepEqual(other, first);
      assert.deepEqual(await chat.texts(), dialogue('Once'));
      assert.equal(model.calls.length, 1);
    });

    it('belongs to one chat, and without one the same text is a new message', async () => {
      const { chat, agent } = await newScene(stack);
      const other = await Chat.create(stack.admin, agent.id);
      for (const each of [chat, other]) await each.ask('Same', { dedupe_key: 'key' });
      await other.ask('Same');
      assert.deepEqual(await other.texts(), dialogue('Same', 'Same'));
    });

    it('keeps a repeated steer from cancelling its own run', async () => {
      const gate = new Gate();
      const { chat, model } = await newScene(stack, { script: gate.hold() });
      const steer = () => chat.send('Go', { queue: 'steer', dedupe_key: 'key' });
      const sent = await steer();
      await model.call(0);
      assert.deepEqual(await steer(), sent);
      gate.open();
      await chat.ended(sent.run_id);
    });
  });

  describe('collect', () => {
    const collect = { queue: 'collect' };

    it('joins messages that come close together into one queued run', async () => {
      const { chat, model, gate, first } = await newBusyScene(stack);
      const [b, c] = [await chat.send('B', collect), await chat.send('C', collect)];
      assert.notEqual(b.run_id, first.run_id);
      assert.equal(c.run_id, b.run_id);
      assert.notEqual(c.message_id, b.message_id);

      gate.open();
      await chat.ended(c.run_id);
      assert.deepEqual((await chat.texts()).slice(2, -1), ['B', 'C']);
      assert.match(model.calls[1].question, /^B\s+C$/);
      assert.equal(model.calls.length, 2);
    });

    it('starts a new run once the window has passed', async () => {
      const { chat } = await newBusyScene(stack);
      const early = await chat.send('B', collect);
      await sleep(COLLECT_WINDOW_MS + 100);
      assert.notEqual((await chat.send('C', collect)).run_id, early.run_id);
    });

    it('does not make an idle chat wait out the window', async () => {
      const { chat } = await newScene(stack);
      const run = await chat.ended((await chat.send('Now', collect)).run_id);
      assert.ok(Date.parse(run.started_at) - Date.parse(run.created_at) < COLLECT_WINDOW_MS);
    });

    it('loses no message that races with the start of the run it would join', async () => {
      const { chat, model } = await newScene(stack);
      const words = range(40).map((n) => `w${n}`);
      let last;
      for (const word of words) last = await chat.send(word, collect);
      await chat.ended(last.run_id);
      assert.deepEqual(
        model.calls.flatMap(({ question }) => question.split(/\s+/)),
        words,
      );
    });
  });

  describe('steer', () => {
    it('cancels the running run and the queued ones, then runs', async () => {
      const { chat, model, first } = await newBusyScene(stack);
      const queued = await chat.send('queued');
      await chat.ask('instead', { queue: 'steer' });
      await chat.ended(first.run_id, 'cancelled');
      await chat.ended(queued.run_id, 'cancelled');
      await eventually(() => model.calls[0].isClosed);
      assert.equal(model.calls.length, 2);
      assert.match(model.calls[1].texts.join('|'), /^first\s+instead$/);
    });

    it('leaves the chat idle and the last one answered when several race', async () => {
      const { chat } = await newBusyScene(stack);
      await Promise.all(range(8).map((n) => chat.send(`s${n}`, { queue: 'steer' })));
      await eventually(async () => !(await chat.get()).busy);
      const { items, runs } = await chat.page();
      assert.equal(items.at(-1).role, 'assistant');
      assert.deepEqual([...new Set(runs.map(({ status }) => status))], ['cancelled']);
    });
  });

  describe('cancel', () => {
    it('hangs up on a silent model within a second', async () => {
      const { chat, model, first } = await newBusyScene(stack);
      assert.equal((await chat.cancel(first.run_id)).status, 'cancelled');
      await eventually(() => model.calls[0].isClosed, 'the call to close', 1000);
    });

    it('keeps the text so far beside the run, and out of the history', async () => {
      const { chat, model, listener, first } = await newBusyScene(stack);
      await chat.cancel(first.run_id);
      await eventually(() => listener.of('run').at(-1).partial_text === answerTo(''));
      const { items, runs } = await chat.page();
      assert.deepEqual([items.length, runs[0].partial_text], [1, answerTo('')]);
      await chat.ask('second');
      assert.match(model.calls[1].texts.join('|'), /^first\s+second$/);
    });

    it('lets the next queued run start', async () => {
      const { chat, first } = await newBusyScene(stack);
      const next = await chat.send('second');
      await chat.cancel(first.run_id);
      await chat.ended(next.run_id);
    });

    it('withdraws a queued message, which the model never sees', async () => {
      const { chat, model, gate } = await newBusyScene(stack);
      const [withdrawn, kept] = [await chat.send('withdrawn'), await chat.send('kept')];
      await chat.cancel(withdrawn.run_id);
      gate.open();
      await chat.ended(kept.run_id);
      assert.deepEqual(model.calls[1].texts, [...dialogue('first'), 'kept']);
    });

    it('changes nothing once the run has ended', async () => {
      const { chat } = await newScene(stack);
      const run = await chat.ended((await chat.send('Hello')).run_id);
      assert.deepEqual(await chat.cancel(run.id), run);
    });

    it('either wins a race with the reply or loses it, never both', async () => {
      const { chat } = await newScene(stack);
      for (const n of range(20)) {
        const { run_id } = await chat.send(`m${n}`);
        await sleep(n / 2);
        const { status } = await chat.cancel(run_id);
        await chat.ended(run_id, status);
      }
      const { items, runs } = await chat.page();
      const answered = items.filter(({ role }) => role === 'assistant').map(({ run_id }) => run_id);
      const outcomes = [...answered, ...runs.map(({ id }) => id)];
      assert.deepEqual([outcomes.length, new Set(outcomes).size], [20, 20]);
    });
  });

  describe('retry', () => {
    it("sends a failed run's message again, and the transcript shows it once", async () => {
      const { chat, model } = await newScene(stack);
      model.next(die('Ha'), die('Ha'), die('Ha'));
      const failed = await chat.askInVain('Hello');
      await chat.ended((await chat.retry(failed.id)).run_id);
      assert.equal((await chat.run(failed.id)).retried, true);
      assert.deepEqual(await chat.texts(), dialogue('Hello'));
      assert.deepEqual((await chat.page()).runs, []);
      assert.deepEqual(model.calls[3].texts, ['Hello']);
    });

    it('runs once when pressed twice', async () => {
      const { chat, first } = await newBusyScene(stack);
      await chat.cancel(first.run_id);
      await Promise.all(
        range(4).map(() => stack.admin.request('POST', `/api/runs/${first.run_id}/retry`)),
      );
      await eventually(async () => !(await chat.get()).busy);
      assert.deepEqual(await chat.texts(), dialogue('first'));
    });

    it('sends a withdrawn message at the end of the chat', async () => {
      const { chat, gate } = await newBusyScene(stack);
      const withdrawn = await chat.send('later');
      await chat.cancel(withdrawn.run_id);
      gate.open();
      await chat.ask('sooner');
      await chat.ended((await chat.retry(withdrawn.run_id)).run_id);
      assert.deepEqual(await chat.texts(), dialogue('first', 'sooner', 'later'));
    });

    it('is refused for a run that is going, completed, or overtaken by a later turn', async () => {
      const { chat, first } = await newBusyScene(stack);
      const refused = (id: string) => stack.admin.refused(409, 'POST', `/api/runs/${id}/retry`);
      await refused(first.run_id);
      await chat.cancel(first.run_id);
      await refused((await chat.ask('second')).run_id);
      await refused(first.run_id);
    });
  });
});

describe('a worker that is full', () => {
  const stack = useStack({ env: { COVEY_MAX_RUNS: '2' } });

  it('leaves further runs queued, and takes them as room comes', async () => {
    const gate = new Gate();
    const { agent, model } = await newScene(stack, { script: gate.hold() });
    const chats = await Promise.all(range(6).map(() => Chat.create(stack.admin, agent.id)));
    const sent = await Promise.all(chats.map((chat) => chat.send('Hello')));
    await model.call(1);
    const [{ queued, running }] = await stack.admin.list('/api/queues');
    assert.deepEqual({ queued, running }, { queued: 4, running: 2 });

    gate.open();
    for (const [i, chat] of chats.entries()) await chat.ended(sent[i].run_id);
    assert.equal(model.calls.length, 6);
  });
});
