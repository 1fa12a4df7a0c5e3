import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { answerTo, die, drip, Gate, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { open } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newPerson, newScene, range } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { seededRandom } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const env = { COVEY_CHAT_COPIES: '2', COVEY_KEEPALIVE_MS: '200', COVEY_RETRY_MS: '10' };
const WORDS = range(30).map((n) => ` ${n}é😀`);

/** Nothing is missing or repeated: each message came once, and the deltas join to each reply. */
async function assertSawEverything(listener: Listener, chat: Chat) {
  const messages = await chat.messages();
  const byId = (a, b) => a.id.localeCompare(b.id);
  const replies = messages.filter(({ role }) => role === 'assistant');
  await listener.untilRun(replies.at(-1).run_id);
  assert.deepEqual(listener.of('message').sort(byId), [...messages].sort(byId));
  for (const { run_id, text, reasoning } of replies) {
    assert.equal(listener.text(run_id), text);
    assert.equal(listener.text(run_id, 'reasoning'), reasoning);
    const statuses = listener.of('run', run_id).map(({ status }) => status);
    assert.match(statuses.join(' '), /^(queued )*(running )*completed$/);
  }
}

describe('live events', () => {
  const stack = useStack({ env });

  it('tell a turn in order, each with an id', async () => {
    const { chat, gate, listener, first } = await newBusyScene(stack);
    gate.open();
    const run = await listener.untilRun(first.run_id);
    const story = listener.events
      .map(({ type, data }) => data.status ?? data.role ?? type)
      .join(' ');
    assert.match(story, /^running user (delta )+assistant completed$/);
    assert.ok(listener.events.every(({ id }) => id));
    assert.deepEqual(run, await chat.run(first.run_id));
    await assertSawEverything(listener, chat);
  });

  it('reach every listener of the chat, and no other', async () => {
    const { chat, agent } = await newScene(stack, { script: drip(WORDS) });
    const other = await Chat.create(stack.admin, agent.id);
    const listeners = await Promise.all(range(6).map(() => chat.listen()));
    const bystander = await other.listen();
    await Promise.all([chat.ask('Hello'), other.ask('Other')]);
    for (const listener of listeners) await assertSawEverything(listener, chat);
    await assertSawEverything(bystander, other);
  });

  it('bring a latecomer up to date with the unfinished runs and the text so far', async () => {
    const { chat, gate, first } = await newBusyScene(stack);
    const queued = await chat.send('second');
    const late = await chat.listen();
    await late.untilRun(first.run_id, 'running');
    await late.untilRun(queued.run_id, 'queued');
    await late.untilText(first.run_id, answerTo(''));
    gate.open();
    await late.untilRun(queued.run_id);
    assert.equal(late.text(first.run_id), answerTo('first'));
  });

  it('do not replay finished turns to a new listener', async () => {
    const { chat } = await newScene(stack);
    await chat.ask('old');
    const listener = await chat.listen();
    await listener.untilRun((await chat.send('new')).run_id);
    assert.deepEqual(
      listener.of('message').map(({ text }) => text),
      dialogue('new'),
    );
  });

  it('close the gap between the message list and the stream', async () => {
    const { chat, gate, first } = await newBusyScene(stack);
    const { event_id } = await chat.page();
    const follow = () => Listener.start(stack.admin, `${chat.path}/events?after=${event_id}`);
    const prompt = await follow();
    await prompt.untilText(first.run_id, answerTo(''));
    gate.open();
    const { run_id } = await chat.ask('second');

    for (const listener of [prompt, await follow()]) {
      await listener.untilRun(run_id);
      const texts = listener.of('message').map(({ text }) => text);
      assert.deepEqual(texts.sort(), dialogue('first', 'second').slice(1).sort());
      assert.equal(listener.text(first.run_id), answerTo('first'));
    }
  });

  it('let a run outlive its listeners, and tell them what they missed', async () => {
    const { chat, gate, listener, first } = await newBusyScene(stack);
    listener.close();
    gate.open();
    await chat.ended(first.run_id);
    const resumed = await chat.listen({ lastId: listener.lastId });
    await resumed.untilRun(first.run_id);
    resumed.events.unshift(...listener.events);
    await assertSawEverything(resumed, chat);
  });

  for (const emptyRedis of [false, true])
    it(`resume without gap or repeat wherever they are cut${emptyRedis ? ', even as Redis is emptied' : ''}`, async () => {
      const random = seededRandom(`resume ${emptyRedis}`);
      const script = async (call) => {
        call.think('Hmm, ', 'yes.');
        const cut = random(WORDS.length);
        await drip(WORDS.slice(0, cut), 5)(call);
        if (emptyRedis) await stack.redis('FLUSHALL');
        await drip(WORDS.slice(cut), 5)(call);
      };
      const { chat, model } = await newScene(stack, { script });
      model.next(script, die(...WORDS.slice(0, 9)));
      const listeners = await Promise.all(
        [1, 2, 3, 5, 8, 13].map((odds) => {
          const draw = seededRandom(`cut ${odds}`);
          return chat.listen({ cutAfter: () => draw(odds) === 0 });
        }),
      );
      await chat.ask('a');
      await Promise.all([chat.ask('b'), chat.ask('c')]);

      for (const listener of listeners) await assertSawEverything(listener, chat);
      assert.ok(listeners[0].connections > 6);
    });

  it('resume from any event of the past, also once Redis has forgotten it', async () => {
    const { chat } = await newScene(stack, { script: drip(WORDS.slice(0, 5), 10) });
    const whole = await chat.listen();
    await chat.ask('a');
    await whole.untilRun((await chat.send('b')).run_id);
    for (const forget of [false, true]) {
      if (forget) await stack.redis('FLUSHALL');
      for (const [i, { id }] of whole.events.slice(0, -1).entries()) {
        const resumed = await chat.listen({ lastId: id });
        resumed.events.unshift(...whole.events.slice(0, i + 1));
        await assertSawEverything(resumed, chat);
        resumed.close();
      }
    }
  });

  it('answer a nonsensical Last-Event-ID with a refusal or a fresh start', async () => {
    const { chat } = await newScene(stack);
    for (const id of ['x', '-1', '9'.repeat(40), '1.2.3.4.5', '1-']) {
      const headers = { ...stack.admin.headers, 'last-event-id': id };
      const response = await open(`${stack.url}${chat.path}/events`, 'GET', headers);
      response.destroy();
      assert.ok([200, 400, 422].includes(response.statusCode!), id);
    }
  });

  it('carry keep-alives while nothing happens', async () => {
    const { chat } = await newScene(stack);
    for (const listener of [
      await chat.listen(),
      await Listener.start(stack.admin, '/api/events'),
    ]) {
      await eventually(() => listener.comments >= 3);
      assert.deepEqual([listener.connections, listener.events], [1, []]);
    }
  });

  it('are not held up by a listener that stops reading', async () => {
    const { chat } = await newScene(stack, {
      contextTokens: 1e8,
      script: say(...Array(50).fill('x'.repeat(10_000))),
    });
    const url = `${stack.url}${chat.path}/events`;
    const stuck = await Promise.all(range(2).map(() => open(url, 'GET', stack.admin.headers)));
    const listeners = [await chat.listen(), await chat.listen()];
    // Far more than the socket buffers between the service and the stuck listeners can hold.
    for (const n of range(12)) await chat.ended((await chat.send(`m${n}`)).run_id);
    for (const listener of listeners) await assertSawEverything(listener, chat);
    for (const response of stuck) response.destroy();
  });

  it('end when the chat is deleted, and so does its model call', async () => {
    const { chat, model, listener } = await newBusyScene(stack);
    await chat.send('queued');
    await stack.admin.delete(chat.path);
    await eventually(() => listener.refusedWith === 404);
    await eventually(() => model.calls[0].isClosed);
    assert.equal(model.calls.length, 1);
  });

  it("hint at each change to a person's chats", async () => {
    const owner = await newPerson(stack);
    const listener = await Listener.start(owner, '/api/events');
    const gate = new Gate();
    const { chat, agent, model } = await newScene(stack, { owner, script: gate.hold() });
    await listener.until('chat');

    const hintedAfter = (seen: number, chatId: string) =>
      eventually(() =>
        listener
          .of('chat')
          .slice(seen)
          .some(({ id }) => id === chatId),
      );
    const changes = [
      () => owner.patch(chat.path, { title: 'Renamed' }),
      () => chat.send('Hello').then(() => model.call(0)),
      gate.open,
      () => owner.delete(chat.path),
    ];
    for (const change of changes) {
      // Another chat's hint comes after any that the last change still had on their way.
      await hintedAfter(0, (await Chat.create(owner, agent.id)).id);
      const seen = listener.of('chat').length;
      await change();
      await hintedAfter(seen, chat.id);
    }
  });
});

// No recheck comes to make good what a round might lose at its end.
describe('a crowd of listeners, who are told 64 at a time', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '600000' } });

  /** Each stored change, and each stretch of streamed text between two of them. */
  function storyOf({ events }: Listener) {
    const story: string[] = [];
    for (const [i, { type, data }] of events.entries()) {
      if (type === 'message' || type === 'run') story.push(`${data.id} ${data.status}`);
      else if (events[i - 1]?.type === type) story[story.length - 1] += data.text;
      else story.push(`${type} ${data.text}`);
    }
    return story;
  }

  it('all hear the same story, while others come and go', async () => {
    const random = seededRandom('crowd');
    const latecomers: Promise<Listener>[] = [];
    // A word each millisecond is quicker than a round of four slices, so one is always under way.
    const script = async (call) => {
      call.think('Hmm, ', 'yes.');
      for (const word of WORDS) {
        await drip([word], 1)(call);
        latecomers.push(chat.listen({ lastId: start }));
        leavers.pop()!.close();
      }
    };
    const { chat } = await newScene(stack, { script });
    const start = (await chat.page()).event_id;
    const leavers = await Promise.all(range(2 * WORDS.length).map(() => chat.listen()));
    const steady = await Promise.all(range(200).map(() => chat.listen()));
    const flaky = await Promise.all(range(20).map(() => chat.listen({ cutAfter: () => random(4) === 0 })));
    await Promise.all([chat.ask('a'), chat.ask('b')]);

    const last = (await chat.messages()).at(-1).run_id;
    for (const listener of [steady[0], ...flaky, ...(await Promise.all(latecomers))]) {
      await assertSawEverything(listener, chat);
      const versions = listener.events.map(({ id }) => parseInt(id!));
      assert.deepEqual(versions, [...versions].sort((a, b) => a - b));
    }
    for (const listener of steady) {
      await listener.untilRun(last);
      assert.deepEqual([listener.connections, storyOf(listener)], [1, storyOf(steady[0])]);
    }
  });
});
