import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../fakes/call.ts';
import { formatNames, type FakeOptions } from '../fakes/model.ts';
import {
  answerTo,
  die,
  drip,
  echo,
  refuse,
  stall,
  throttle,
  type Script,
} from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newProvider, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const TRIES = 3;

const afterHalf = (end: Script) => (call: Call) => {
  call.say('Half');
  return end(call);
};

const DEATHS = {
  'drops its connection': die('Half'),
  'ends early': afterHalf((call) => call.hangUp()),
  'reports an error': afterHalf((call) => call.fail('The model is overloaded.')),
};

describe('when a model fails', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10' } });

  async function withFallback(options: FakeOptions, spareOptions: FakeOptions = {}) {
    const spare = await stack.fakeModel({ ids: ['spare'], ...spareOptions });
    const fallbacks = [{ provider_id: (await newProvider(stack.admin, spare)).id, model: 'spare' }];
    return { spare, ...(await newScene(stack, { ...options, agent: { fallbacks } })) };
  }

  for (const status of [408, 409, 429, 500, 503, 529])
    it(`a ${status} is tried again with the same request`, async () => {
      const { chat, model, spare } = await withFallback({});
      model.next(refuse(status), refuse(status));
      await chat.ask('Hello');
      assert.deepEqual(
        model.calls.map(({ rawBody }) => rawBody),
        Array(TRIES).fill(model.calls[0].rawBody),
      );
      assert.equal(spare.calls.length, 0);
    });

  for (const status of [400, 401, 403, 404])
    it(`a ${status} goes to the next model at once`, async () => {
      const { chat, model } = await withFallback({ script: refuse(status) });
      assert.equal((await chat.ask('Hello')).model, 'spare');
      assert.equal(model.calls.length, 1);
    });

  it('an empty reply is a failure that can be retried, not silence', async () => {
    const { chat, model } = await newScene(stack, { script: (call: Call) => call.finish() });
    assert.match((await chat.askInVain('Hello')).error, /empty reply/);
    assert.equal(model.calls.length, TRIES);
  });

  it('an account without credit is not tried again', async () => {
    const script = (call: Call) =>
      call.refuse(429, 'You exceeded your quota.', {}, 'insufficient_quota');
    const { chat, model } = await newScene(stack, { script });
    assert.match((await chat.askInVain('Hello')).error, /quota/);
    assert.equal(model.calls.length, 1);
  });

  it('the next model answers within the turn, and the first is back for the next turn', async () => {
    const { chat, model, spare } = await withFallback({}, { format: 'anthropic' });
    model.next(...range(TRIES).map(() => die('Half')));
    const listener = await chat.listen();
    const reply = await chat.ask('a');
    await listener.untilRun(reply.run_id);
    assert.deepEqual([reply.model, listener.text(reply.run_id)], ['spare', answerTo('a')]);
    assert.deepEqual([model.calls.length, spare.calls[0].texts], [TRIES, ['a']]);
    assert.equal((await chat.ask('b')).model, 'fake-1');
  });

  it('a server that is down, or too small for the prompt, is passed over', async () => {
    const [down, small] = [await withFallback({}), await withFallback({ contextTokens: 1 })];
    down.model.breakDown();
    for (const { chat } of [down, small]) assert.equal((await chat.ask('Hello')).model, 'spare');
  });

  it('the person sees the cause when every model has failed', async () => {
    const { chat, model, spare } = await withFallback(
      { script: refuse(503, 'Down for repairs.') },
      { script: refuse(500, 'Down for repairs.') },
    );
    assert.match((await chat.askInVain('Hello')).error, /Down for repairs/);
    assert.deepEqual([model.calls.length, spare.calls.length], [TRIES, TRIES]);
  });

  describe('Retry-After', { concurrency: true }, () => {
    it('is waited for, with a notice that is gone afterwards', async () => {
      const { chat, model } = await newScene(stack);
      model.next(throttle(1));
      const listener = await chat.listen();
      const run = await listener.untilRun((await chat.send('Hello')).run_id);
      assert.ok(model.calls[1].at - model.calls[0].at >= 1000);
      assert.ok(listener.of('run').some(({ notice }) => /again/.test(notice)));
      assert.equal(run.notice, null);
    });

    it('is understood as a date', async () => {
      const { chat, model } = await newScene(stack);
      model.next((call) => throttle(new Date(Date.now() + 3000).toUTCString())(call));
      await chat.ask('Hello');
      assert.ok(model.calls[1].at - model.calls[0].at >= 1000);
    });

    it('of over a minute sends the turn to the next model', async () => {
      const { chat, model } = await withFallback({ script: throttle(61) });
      assert.equal((await chat.ask('Hello')).model, 'spare');
      assert.equal(model.calls.length, 1);
    });

    it('shows after a reload, and can be cut short by a cancel', async () => {
      const { chat, model } = await newScene(stack);
      model.next(throttle(60));
      const { run_id } = await chat.send('a');
      await eventually(async () => (await chat.page()).runs[0].notice);
      assert.equal((await chat.cancel(run_id)).notice, null);
      await chat.ask('b');
    });
  });

  for (const format of formatNames)
    for (const [death, script] of Object.entries(DEATHS))
      it(`a stream in the ${format} format that ${death} is never stored as a reply`, async () => {
        const { chat, model } = await newScene(stack, { format });
        model.next(...range(TRIES).map(() => script));
        const listener = await chat.listen();
        const run = await chat.askInVain('Hello');
        assert.ok(run.error);
        assert.equal(run.partial_text, 'Half');
        assert.deepEqual(await listener.untilRun(run.id, 'failed'), run);
        const { items, runs } = await chat.page();
        assert.deepEqual([items.length, runs], [1, [run]]);

        model.next(script);
        const { run_id } = await chat.retry(run.id);
        await listener.untilRun(run_id);
        assert.equal(listener.text(run_id), answerTo('Hello'));
        assert.deepEqual(await chat.texts(), dialogue('Hello'));
      });

  it('a redirect does not take the key or the chat to another server', async () => {
    const { chat, model } = await newScene(stack);
    const elsewhere = await stack.fakeModel({ key: model.key });
    model.script = refuse(307, 'Moved.', { location: `${elsewhere.baseUrl}/chat/completions` });
    assert.match((await chat.askInVain('Hello')).error, /redirect|307/i);
    assert.equal(elsewhere.connections, 0);
  });

  it('a reply without end is cut off, and the chat goes on', async () => {
    const { chat, model } = await newScene(stack);
    model.script = async (call) => {
      while (!call.isClosed && call.said.length < 100e6) {
        call.say('more '.repeat(50_000));
        await sleep(5);
      }
    };
    assert.match((await chat.askInVain('Hello')).error, /long|large|MiB/);
    model.script = echo;
    await chat.ask('Again');
  });

  it('a page that is not a stream is never stored as a reply', async () => {
    const script = (call: Call) => call.refuse(200, 'This is not a stream.');
    const { chat } = await newScene(stack, { script });
    assert.ok((await chat.askInVain('Hello')).error);
  });
});

describe('when a model falls silent', { concurrency: true }, () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10', COVEY_MODEL_SILENCE_MS: '1500' } });

  it('it is hung up on and tried again, before or after its first byte', async () => {
    const { chat, model } = await newScene(stack);
    model.next((call) => call.closed, stall('Half'));
    assert.equal((await chat.ask('Hello')).text, answerTo('Hello'));
    await eventually(() => model.calls.every(({ isClosed }) => isClosed));
  });

  it('the limit is on silence, not on the length of the reply', async () => {
    const { chat, model } = await newScene(stack, { script: drip('x'.repeat(30), 100) });
    await chat.ask('Hello');
    assert.equal(model.calls.length, 1);
  });
});
