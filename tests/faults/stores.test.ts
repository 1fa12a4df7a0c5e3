import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo, drip, Gate } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newScene, range } from '../support/fixtures.ts';
import { descendants, signal } from '../support/processes.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

describe('losing a part of the stack', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  const blows = {
    'Redis is emptied': () => stack.redis('FLUSHALL'),
    'Redis is killed': () => stack.launcher.kill('redis'),
    'PostgreSQL is killed': () => stack.launcher.kill('postgres'),
    'PostgreSQL is restarted': () => stack.launcher.restart('postgres'),
    'nginx is killed': () => stack.launcher.kill('nginx'),
    'the scheduler is killed': () => stack.launcher.kill('scheduler'),
  };

  for (const [name, blow] of Object.entries(blows))
    it(`finishes a streaming and a queued turn when ${name}`, async () => {
      const { chat, gate, listener, first } = await newBusyScene(stack);
      const { run_id } = await chat.send('second');
      await blow();
      gate.open();
      await listener.untilRun(run_id);
      await stack.ready();

      await listener.untilRun((await chat.send('third')).run_id);
      const expected = dialogue('first', 'second', 'third');
      assert.deepEqual(await chat.texts(), expected);
      assert.deepEqual(
        listener
          .of('message')
          .map(({ text }) => text)
          .sort(),
        expected.sort(),
      );
      assert.equal(listener.text(first.run_id), answerTo('first'));
    });

  for (const [daemon, named] of Object.entries({
    postgres: /postgres|database/i,
    redis: /redis/i,
    'chat-1': /chat/i,
    scheduler: /scheduler/i,
    sandbox: /sandbox/i,
  }))
    it(`makes the health check name ${daemon} while it is down`, async () => {
      await stack.launcher.down(daemon);
      try {
        await eventually(async () =>
          named.test(await stack.nobody.refused(503, 'GET', '/api/health')),
        );
      } finally {
        await stack.launcher.up(daemon);
        await stack.ready();
      }
    });

  it('accepts a message while Redis is down, and answers it', async () => {
    const { chat } = await newScene(stack);
    await stack.launcher.down('redis');
    const { run_id } = await chat.send('Hello').finally(() => stack.launcher.up('redis'));
    await chat.ended(run_id);
    await stack.ready();
  });

  it('accepts a message while Redis hangs, and answers it afterwards', async () => {
    const { chat } = await newScene(stack);
    const listener = await chat.listen();
    const thaw = stack.launcher.freeze('redis');
    let sent;
    chat.send('Hello').then((ticket) => (sent = ticket), assert.ifError);
    await eventually(() => sent, 'the message to be accepted').finally(thaw);
    await listener.untilRun(sent.run_id);
    assert.equal(listener.text(sent.run_id), answerTo('Hello'));
  });

  it('fails no request on a pooled connection that PostgreSQL closed meanwhile', async () => {
    const { chat } = await newScene(stack);
    await Promise.all(range(16).flatMap(() => [chat.get(), stack.admin.get('/api/agents')]));
    await stack.sql(
      `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
       WHERE datname = current_database() AND pid <> pg_backend_pid()`,
    );
    await Promise.all(range(16).flatMap(() => [chat.get(), stack.admin.get('/api/agents')]));
    await chat.ask('Hello');
  });

  it('still stops a cancelled run while Redis is down', async () => {
    const { chat, model, first } = await newBusyScene(stack);
    await stack.launcher.down('redis');
    try {
      await chat.cancel(first.run_id);
      await eventually(() => model.calls[0].isClosed);
    } finally {
      await stack.launcher.up('redis');
      await stack.ready();
    }
  });

  it('refuses a message aloud while PostgreSQL is down, and keeps the reply that ends then', async () => {
    const { chat, model, gate, first } = await newBusyScene(stack);
    await stack.launcher.down('postgres');
    try {
      gate.open();
      await model.calls[0].closed;
      await stack.admin.refused(503, 'POST', `${chat.path}/messages`, { text: 'refused' });
    } finally {
      await stack.launcher.up('postgres');
      await stack.ready();
    }
    await chat.ended(first.run_id);
    assert.deepEqual(await chat.texts(), dialogue('first'));
  });

  /** Kills PostgreSQL just after the step that ends one task and starts the next. */
  async function crashAfterStep() {
    const { launcher, admin } = stack;
    const { agent, model } = await newScene(stack);
    const gate = new Gate();
    model.next(gate.hold());
    const task = { title: 'Once', agent_id: agent.id, status: 'queued' };
    const first = await admin.create('/api/tasks', task);
    const { id } = await admin.create('/api/tasks', { ...task, blocked_by: [first.id] });
    await model.call(0);
    const thaw = launcher.freeze('missions');
    gate.open();
    await eventually(
      async () => !(await stack.sql('SELECT FROM runs WHERE finished_at IS NULL'))[0],
    );

    // A step does not wait for the disk, and without these three nothing else writes it there.
    await Promise.all([launcher.down('chat-1'), launcher.down('scheduler')]);
    const [writer] = await stack.sql(
      `SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'`,
    );
    signal(writer.pid, 'SIGSTOP');
    thaw();
    const runOf = async () =>
      (await stack.sql('SELECT run_id FROM nodes WHERE id = $1', id))[0].run_id;
    const queued = await eventually(runOf);
    const pid = launcher.pidOf('postgres');
    for (const each of [{ pid }, ...descendants(pid)]) signal(each.pid, 'SIGKILL');

    await launcher.up('chat-1', 'scheduler');
    await eventually(async () => (await admin.get(`/api/tasks/${id}`)).status === 'completed');
    await stack.ready();
    assert.equal(model.calls.length, 2);
    return { wasLost: (await runOf()) !== queued };
  }

  it("takes a graph's step again that PostgreSQL lost, and runs each task once", async () => {
    // A stray commit, such as autovacuum's, can take the step to the disk after all.
    assert.ok((await crashAfterStep()).wasLost || (await crashAfterStep()).wasLost);
  });

  it('answers every accepted message once while parts are killed at random', async () => {
    const random = seededRandom('blows');
    const script = (call) => drip([answerTo(''), ...call.question], 5)(call);
    const { agent } = await newScene(stack, { script });
    const chats = await Promise.all(range(4).map(() => Chat.create(stack.admin, agent.id)));
    const listeners = await Promise.all(chats.map((chat) => chat.listen()));

    let calm = false;
    const converse = async (chat: Chat) => {
      const texts: string[] = [];
      for (;;) {
        const text = `m${texts.length}`;
        texts.push(text);
        const { run_id } = await eventually(() => chat.send(text, { dedupe_key: text }));
        if (calm) return { texts, run_id };
        await sleep(150);
      }
    };
    const talking = Promise.all(chats.map(converse));
    const daemons = ['chat-1', 'postgres', 'redis', 'nginx', 'scheduler', 'storage'];
    while (daemons.length > 0) {
      await sleep(random(400));
      await stack.launcher.kill(daemons.splice(random(daemons.length), 1)[0]);
    }
    calm = true;

    for (const [i, { texts, run_id }] of (await talking).entries()) {
      await listeners[i].untilRun(run_id);
      const messages = await chats[i].messages();
      assert.deepEqual(
        messages.map(({ text }) => text),
        dialogue(...texts),
      );
      assert.equal(listeners[i].of('message').length, messages.length);
      for (const { role, run_id, text } of messages)
        if (role === 'assistant') assert.equal(listeners[i].text(run_id), text);
    }
  });
});
