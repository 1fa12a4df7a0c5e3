import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { formatNames } from '../fakes/model.ts';
import { answerTo, echo, refuse, stall } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { dialogue, newBusyScene, newProvider, newScene, range } from '../support/fixtures.ts';
import { isAlive, signal } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

describe('a graceful restart', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '3000', COVEY_DRAIN_MS: '20000' } });

  it('lets a reply finish that is nearly done', async () => {
    const { chat, model, gate, listener } = await newBusyScene(stack);
    const { run_id } = await chat.send('second');
    const pid = stack.launcher.pidOf('chat-1');
    const logged = stack.logs('chat-1').length;
    signal(pid, 'SIGTERM');
    await eventually(() => /stop|drain/i.test(stack.logs('chat-1').slice(logged)));
    gate.open();
    await eventually(() => !isAlive(pid));

    await listener.untilRun(run_id);
    assert.deepEqual(await chat.texts(), dialogue('first', 'second'));
    assert.equal(model.calls.filter(({ question }) => question === 'first').length, 1);
  });

  it('keeps logins, keys and reasoning, which goes back only to the model that made it', async () => {
    const script = (call: Call) => {
      call.think(`Thinking about ${call.question}`);
      echo(call);
    };
    const prepare = async (format) => {
      const spare = await stack.fakeModel({ format, script });
      const fallbacks = [
        { provider_id: (await newProvider(stack.admin, spare)).id, model: 'fake-1' },
      ];
      const owner = stack.admin.browser;
      const scene = await newScene(stack, { format, script, owner, agent: { fallbacks } });
      await scene.chat.ask('a');
      return { ...scene, spare };
    };
    const scenes = await Promise.all(formatNames.map(prepare));
    await stack.restart({ COVEY_DRAIN_MS: '100' });

    const replayed = ({ prompt }: Call) =>
      prompt.messages.flatMap(({ reasoning }) => reasoning || []);
    for (const { chat, model, spare } of scenes) {
      await chat.ask('b');
      model.next(refuse(401));
      await chat.ask('c');
      await chat.ask('d');
      assert.deepEqual(replayed(model.calls[1]), ['Thinking about a']);
      assert.deepEqual(replayed(spare.calls[0]), []);
      assert.deepEqual(replayed(model.calls[3]), ['Thinking about a', 'Thinking about b']);
      assert.deepEqual([...model.refusals, ...spare.refusals], []);
    }
  });

  it('of everything hands a long reply and its queue on to the next start', async () => {
    const { chat, listener, first } = await newBusyScene(stack);
    const { run_id } = await chat.send('second');
    await stack.restart({ COVEY_DRAIN_MS: '100' });
    await listener.untilRun(run_id);
    assert.equal(listener.text(first.run_id), answerTo('first'));
    assert.deepEqual(await chat.texts(), dialogue('first', 'second'));
  });

  it('is not counted against the run as a crash would be', async () => {
    const { chat, model } = await newScene(stack);
    model.next(...range(5).map(() => stall('Half')));
    const { run_id } = await chat.send('Hello');
    for (const n of range(5)) {
      await model.call(n);
      await stack.launcher.kill('chat-1', 'SIGTERM');
    }
    await chat.ended(run_id);
  });
});
