// Tool calls in each wire format, against fakes that refuse what the real services refuse.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Call } from '../fakes/call.ts';
import { frame } from '../fakes/format.ts';
import { formatNames } from '../fakes/model.ts';
import { callTools, drip, say, type Script } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { dataUrl, PNG } from '../support/files.ts';
import { newAgent, newProvider, newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import {
  decide,
  parked,
  pendingApproval,
  runTool,
  runTools,
  todo,
  toolResults,
} from '../support/tools.ts';

const itemsOf = (results) => results.map(({ details }) => details?.todos[0].text);

const thinkAndCall =
  (text: string): Script =>
  (call) => {
    call.think(`About ${text}`);
    call.tool(...todo(text));
  };

describe('tool calls', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10', COVEY_CHAT_COPIES: '1' } });

  async function run({ chat }) {
    const { run_id } = await chat.send('Go');
    await chat.ended(run_id);
    return toolResults(chat, run_id);
  }

  for (const format of formatNames)
    describe(format, () => {
      it('runs calls and sends back their results, with the reasoning, on the same prefix', async () => {
        const scene = await newScene(stack, { format });
        const { model, chat } = scene;
        const twoCalls = (call: Call) => {
          call.think('Two things.');
          call.say('On it.');
          callTools(todo('é😀'), todo('b'))(call);
        };
        model.next(twoCalls, thinkAndCall('c'), say('Done.'));
        assert.deepEqual(itemsOf(await run(scene)), ['é😀', 'b', 'c']);
        await chat.ask('Thanks');

        assert.deepEqual(model.refusals, []);
        assert.deepEqual(
          model.calls[1].results.map(({ callId }) => callId),
          model.calls[0].made.map(({ id }) => id),
        );
        const thoughts = model.calls[3].prompt.messages.flatMap(({ reasoning }) => reasoning ?? []);
        assert.deepEqual(thoughts, ['Two things.', 'About c']);
        for (const [i, { rawBody }] of model.calls.slice(1).entries())
          assert.ok(rawBody.startsWith(model.calls[i].rawBody.slice(0, -2)), `step ${i + 1}`);
      });

      it('shows the model an image that a tool read, or a note if it has no eyes', async () => {
        const scene = await newScene(stack, { format });
        const { model, chat } = scene;
        const command = `echo ${PNG.toString('base64')} | base64 -d > dot.png`;
        await runTools(scene, ['shell', { command }], ['read_file', { path: 'dot.png' }]);
        const filesOf = ({ prompt }: Call) => prompt.messages.flatMap(({ files }) => files);
        assert.deepEqual(filesOf(model.calls[1]), [dataUrl('image/png', PNG)]);

        model.script = (call) =>
          filesOf(call).length
            ? call.refuse(500, 'image input is not supported')
            : call.say('Fine.');
        await chat.ask('One');
        await chat.ask('Two');
        assert.equal(model.calls.length, 5);
        assert.match(model.calls[4].rawBody, /file is left out/);
      });

      it('keeps the first request under 13 kB', async () => {
        const { model, chat } = await newScene(stack, { format, agent: { network: true } });
        await chat.ask('Hello');
        assert.ok(model.calls[0].prompt.tools.length >= 5);
        assert.ok(Buffer.byteLength(model.calls[0].rawBody) < 13_000);
      });

      it('tells the model what is wrong with a call, in a request that is accepted', async () => {
        const scene = await newScene(stack, { format });
        const results = await runTools(
          scene,
          ['write_todos', '{"items": ['],
          ['write_todos', '[1]'],
          ['write_todos', { items: [{ text: 1 }] }],
          ['no such.tool', {}, 'functions.no such:0'],
        );
        assert.ok(results.every(({ is_error }) => is_error));
        const causes = [/one JSON object/, /object/, /items.*text/s, /find_tools/];
        causes.forEach((cause, i) => assert.match(scene.model.calls[1].results[i].text, cause));
        assert.deepEqual(scene.model.refusals, []);
      });

      it('copes with a server that gives every call the same id', async () => {
        const scene = await newScene(stack, { format });
        const same = (text: string) => ['write_todos', { items: [{ text }] }, 'call_0'] as const;
        scene.model.next(callTools([...same('a')], [...same('b')]), callTools([...same('c')]));
        assert.deepEqual(itemsOf(await run(scene)), ['a', 'b', 'c']);
      });

      it('never runs a call that was cut off at the output limit, and gives up (fault 14)', async () => {
        const script = (call: Call) => {
          call.tool('write_todos', '{"items":[{"text":"half');
          call.finish({ truncated: true });
        };
        const { model, chat } = await newScene(stack, { format, script });
        const failed = await chat.askInVain('Go');
        assert.match(failed.error, /output limit/);
        assert.equal(model.calls.length, 3);
        assert.match(model.calls[1].results[0].text, /cut off/);
        assert.ok((await toolResults(chat, failed.id)).every(({ is_error }) => is_error));
      });

      it('neither runs nor replays a call whose stream ended or failed (faults 9 and 14)', async () => {
        const { model, chat } = await newScene(stack, { format });
        const half =
          (end: Script): Script =>
          (call) => {
            call.tool(...todo('whole'));
            call.tool('write_todos', '{"items":[{"text":"half');
            end(call);
          };
        const hangUp = half((call) => call.hangUp());
        model.next(
          half((call) => call.fail('Overloaded')),
          hangUp,
          hangUp,
        );
        assert.match((await chat.askInVain('Go')).error, /ended before/);
        await chat.ask('One');
        await chat.ask('Two');
        assert.ok(
          (await chat.messages()).every(({ role, tool_calls }) => role !== 'tool' && !tool_calls),
        );
        assert.ok(!model.calls.some(({ rawBody }) => rawBody.includes('half')));
      });

      it('gives another provider the calls but not the reasoning (fault 15)', async () => {
        const second = await stack.fakeModel({
          format: formatNames.find((name) => name !== format),
        });
        const fallback = {
          provider_id: (await newProvider(stack.admin, second)).id,
          model: 'fake-1',
        };
        const scene = await newScene(stack, { format, agent: { fallbacks: [fallback] } });
        scene.model.next(thinkAndCall('a'), (call) => call.refuse(401, 'No credit.'));
        await run(scene);
        assert.match(second.calls[0].results[0].text, /\] a/);
        assert.doesNotMatch(second.calls[0].rawBody, /About a/);
        await scene.chat.ask('And back');
        assert.equal(scene.model.calls[2].prompt.messages[1].reasoning, 'About a');
        assert.deepEqual([...scene.model.refusals, ...second.refusals], []);
      });
    });

  for (const index of [0, undefined])
    it(`keeps parallel calls apart when their index is ${index} (fault 13)`, async () => {
      const scene = await newScene(stack);
      const chunk = (entry: object) =>
        frame({ choices: [{ delta: { tool_calls: [{ index, ...entry }] } }] });
      scene.model.next((call) => {
        for (const id of ['a', 'b', 'c']) {
          call.raw(chunk({ id, function: { name: 'write_todos', arguments: '{"items":' } }));
          call.raw(chunk({ function: { arguments: `[{"text":"${id}"}]}` } }));
        }
      });
      assert.deepEqual(itemsOf(await run(scene)), ['a', 'b', 'c']);
    });

  it('runs a call that was written as text, and never shows its markup', async () => {
    const scene = await newScene(stack);
    const listener = await scene.chat.listen();
    scene.model.next(
      drip('Noting.\n<tool_call>{"name":"write_todos","arguments":{"items":[{"text":"a"}]}}', 1),
      say('Done.'),
    );
    assert.deepEqual(itemsOf(await run(scene)), ['a']);
    assert.equal((await scene.chat.texts())[1], 'Noting.\n');
    assert.doesNotMatch(JSON.stringify(listener.events), /<tool/);
  });

  for (const [status, complaint] of [
    [400, 'smol does not support tools'],
    [500, 'tools param requires --jinja flag'],
    [404, 'No endpoints found that support tool use.'],
  ] as const)
    it(`goes without tools after "${complaint}", and remembers it`, async () => {
      const scene = await newScene(stack);
      const { model, chat, agent } = scene;
      await runTool(scene, 'write_todos', { items: [{ text: 'feed the birds' }] });
      model.script = (call) =>
        call.prompt.tools.length ? call.refuse(status, complaint) : call.say('Fine.');
      await chat.ask('Hello');
      assert.match(model.calls[3].texts.join(), /used the tool write_todos.*feed the birds/s);
      await (await Chat.create(stack.admin, agent.id)).ask('Hello');
      assert.equal(model.calls.length, 5);
    });

  it('shortens ids for a server that turns out to want nine characters', async () => {
    const scene = await newScene(stack);
    scene.model.next(callTools(todo('a')));
    scene.model.script = (call) =>
      /^[a-z\d]{9}$/i.test(call.results[0].callId!)
        ? call.say('Fine.')
        : call.refuse(400, 'Tool call id was x but must be a-z, A-Z, 0-9, with a length of 9.');
    await run(scene);
    assert.equal(scene.model.calls.length, 3);
  });

  it('turns thinking off for a model that cannot think and have tools', async () => {
    const script = (call: Call) =>
      call.body.reasoning_effort === 'none'
        ? call.say('Fine.')
        : call.refuse(400, 'Function tools with reasoning_effort are not supported.');
    const { chat, model } = await newScene(stack, { script });
    await chat.ask('Hello');
    assert.ok(model.calls[1].prompt.tools.length);
  });

  it('lets the scripted provider use tools, ask a question and ask for approval', async () => {
    const provider = await stack.admin.create('/api/providers', { kind: 'scripted' });
    const chat = await Chat.create(stack.admin, (await newAgent(stack.admin, provider)).id);
    for (const cue of ['write', 'command']) {
      const { run_id } = await chat.send(cue);
      await chat.ended(run_id);
      assert.match((await toolResults(chat, run_id))[0].text, /covey-demo/);
    }
    const asking = await chat.send('question');
    assert.match((await parked(chat, asking.run_id)).notice, /bird/);
    await chat.send('A slow one');
    await chat.ended(asking.run_id);
    assert.match((await chat.texts()).at(-1), /go on with your answer/);

    for (const [allow, sequel] of [
      [true, /ran once/],
      [false, /not done/],
    ] as const) {
      const { run_id } = await chat.send('approve');
      await decide(chat, await pendingApproval(chat, run_id), { allow });
      await chat.ended(run_id);
      assert.match((await chat.texts()).at(-1), sequel);
    }
  });
});
