import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { cacheBreakpoints } from '../fakes/anthropic.ts';
import type { Call } from '../fakes/call.ts';
import { formatNames } from '../fakes/model.ts';
import { answerTo, drip, echo, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { dataUrl, PDF, PNG } from '../support/files.ts';
import { dialogue, newScene, PRICES, type SceneOptions } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

function thinkAndEcho(call: Call) {
  call.think('Thinking ', `about ${call.question}`);
  echo(call);
}

/** The bytes of a request up to the end of its last message, less Anthropic's moving markers. */
function prefixBytes({ body }: Call) {
  const { model, system, instructions, tools, messages, input } = body;
  const unmarked = (key: string, value: unknown) => (key === 'cache_control' ? undefined : value);
  return JSON.stringify([model, tools, system, instructions, messages ?? input], unmarked).slice(
    0,
    -2,
  );
}

describe('talking to models', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10' } });

  for (const format of formatNames)
    describe(`in the ${format} format`, () => {
      const scene = (options: SceneOptions = {}) => newScene(stack, { format, ...options });

      it('streams reasoning apart from the answer', async () => {
        const { chat } = await scene({ script: thinkAndEcho });
        const listener = await chat.listen();
        const { text, reasoning, run_id, truncated } = await chat.ask('héllo 😀');
        const expected = [answerTo('héllo 😀'), 'Thinking about héllo 😀'];
        assert.deepEqual([text, reasoning, truncated], [...expected, false]);
        await listener.untilRun(run_id);
        assert.deepEqual([listener.text(run_id), listener.text(run_id, 'reasoning')], expected);
      });

      it('sends the whole history, and only ever adds to the prompt', async () => {
        const { chat, model } = await scene({ script: thinkAndEcho });
        const questions = ['a', 'b', 'c', 'd', 'e', 'f'];
        const attachment_ids = [(await stack.admin.upload('dot.png', PNG)).id];
        for (const question of questions)
          await chat.ask(question, question === 'b' ? { attachment_ids } : {});
        assert.deepEqual(model.refusals, []);
        assert.equal(model.calls[5].texts.length, 11);
        assert.deepEqual(model.calls[5].texts.slice(4), dialogue(...questions).slice(4, -1));
        const prefixes = model.calls.map(prefixBytes);
        for (const [i, prefix] of prefixes.slice(0, -1).entries())
          assert.equal(prefixes[i + 1].slice(0, prefix.length), prefix);
      });

      it('returns reasoning unchanged to the model that made it', async () => {
        const { chat, model } = await scene({ script: thinkAndEcho });
        await chat.ask('a');
        await chat.ask('b');
        assert.equal(model.calls[1].prompt.messages[1].reasoning, 'Thinking about a');
      });

      it('goes on after the agent has changed under its reasoning, and in a branch', async () => {
        const { chat, agent } = await scene({ script: thinkAndEcho });
        await chat.ask('a');
        await stack.admin.patch(`/api/agents/${agent.id}`, { instructions: 'Something new.' });
        await chat.ask('b');
        await chat.ask('c');
        const message_id = (await chat.messages())[4].id;
        const branch = await stack.admin.create(`${chat.path}/branches`, { message_id });
        await new Chat(stack.admin, branch.chat_id).ended(branch.run_id);
      });

      it("passes on the agent's reasoning effort and output limit", async () => {
        const { chat, model } = await scene({
          agent: { reasoning: 'high', max_output_tokens: 20_000 },
        });
        await chat.ask('Hello');
        const { body } = model.calls[0];
        assert.equal(
          body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens,
          20_000,
        );
        assert.equal(
          body.reasoning_effort ?? (body.reasoning ?? body.output_config).effort,
          'high',
        );
      });

      it('shows images and PDFs to the model', async () => {
        const { chat, model } = await scene({ script: say('Seen') });
        const files = [
          await stack.admin.upload('a.png', PNG),
          await stack.admin.upload('b.pdf', PDF),
        ];
        await chat.ask('', { attachment_ids: files.map(({ id }) => id) });
        const expected = [dataUrl('image/png', PNG), dataUrl('application/pdf', PDF)];
        assert.deepEqual(model.calls[0].prompt.messages[0].files, expected);
      });

      it('prices each call, with cached input at its own rate, and sums them for the chat', async () => {
        const script = (call: Call) => {
          call.say('Hi');
          call.finish({ input: 3000, cached: 2000, output: 500 });
        };
        const { chat } = await scene({ script, contextTokens: 8000 });
        await chat.ask('a');
        const run = await chat.run((await chat.ask('b')).run_id);
        const {
          input_usd_per_mtok: input,
          cached_usd_per_mtok: cached,
          output_usd_per_mtok: output,
        } = PRICES;
        const usd = (1000 * input + 2000 * cached + 500 * output) / 1e6;
        assert.deepEqual([run.input_tokens, run.output_tokens, run.unpriced], [3000, 500, false]);
        assert.ok(Math.abs(run.usd - usd) < 1e-9, `${run.usd} is not ${usd}`);
        const meters = await chat.get();
        assert.ok(Math.abs(meters.usd - 2 * usd) < 1e-9, `${meters.usd} is not twice ${usd}`);
        assert.deepEqual([meters.context_used, meters.context_tokens], [3500, 8000]);
      });

      it('marks a reply that hit the output limit', async () => {
        const script = (call: Call) => {
          call.say('Cut sh');
          call.finish({ truncated: true });
        };
        const { text, truncated } = await (await scene({ script })).chat.ask('Hello');
        assert.deepEqual([text, truncated], ['Cut sh', true]);
      });

      it('goes on after a silent reply', async () => {
        const { chat, model } = await scene();
        model.next(say('NO_MESSAGE'));
        assert.equal((await chat.ask('a')).text, '');
        await chat.ask('b');
        assert.deepEqual(model.refusals, []);
      });

      it('goes on after a message that was too long for the model', async () => {
        const { chat, model } = await scene({ contextTokens: 2000 });
        await chat.ask('a');
        assert.match((await chat.askInVain('long '.repeat(2000))).error, /too long|context|fit/i);
        await chat.ask('b');
        assert.deepEqual(model.calls[1].texts, [...dialogue('a'), 'b']);
        assert.ok(model.refusals.length <= 1);
      });
    });

  it('asks Anthropic to cache the prompt up to the newest message', async () => {
    const { chat, model } = await newScene(stack, { format: 'anthropic' });
    await chat.ask('a');
    await chat.ask('b');
    const { body } = model.calls[1];
    assert.ok(cacheBreakpoints({ ...body, system: [], messages: body.messages.slice(-1) }) > 0);
  });

  it('asks OpenAI to store nothing', async () => {
    const { chat, model } = await newScene(stack, { format: 'responses' });
    await chat.ask('a');
    assert.equal(model.calls[0].body.store, false);
  });

  it('tells the time with the first message, and again after a long pause', async () => {
    const { chat, model } = await newScene(stack);
    await chat.ask('a');
    await chat.ask('b');
    await stack.sql(
      "UPDATE messages SET created_at = created_at - interval '16 minutes' WHERE chat_id = $1",
      chat.id,
    );
    await chat.ask('c');
    const stamped = model.calls.map(({ prompt }) =>
      /\n\n\[Sent .*\d{4}.*\]$/.test(prompt.messages.at(-1)!.text),
    );
    assert.deepEqual(stamped, [true, false, true]);
  });

  describe('while streaming, one character at a time', () => {
    const json = 'Use {"a": {"b": "}"}, "emoji": "x"} or [1, 2].';
    const cases = [
      ['shows nothing of the silence token', 'NO_MESSAGE', ''],
      ['shows nothing of the all-clear', 'HEARTBEAT_OK', ''],
      ['shows all of an answer that begins like the silence token', 'NO_MESS here', 'NO_MESS here'],
      ['shows an answer that is only the start of that token', 'NO', 'NO'],
      ['moves tagged thinking out of the answer', '<think>Hmm.</think>Yes.', 'Yes.', 'Hmm.'],
      [
        'stays silent after tagged thinking',
        '<think>All fine.</think>\nHEARTBEAT_OK',
        '',
        'All fine.',
      ],
      ['removes a marker with its JSON', '[REACTION]{"emoji": "👍"}Done.', 'Done.'],
      ['leaves ordinary JSON alone', json, json],
    ];
    for (const [name, streamed, text, reasoning = ''] of cases)
      it(name, async () => {
        const { chat } = await newScene(stack, { script: drip(streamed, 5) });
        const listener = await chat.listen();
        const reply = await chat.ask('Hello');
        await listener.untilRun(reply.run_id);
        assert.deepEqual([reply.text, reply.reasoning], [text, reasoning]);
        assert.equal(
          listener
            .of('delta')
            .map((delta) => delta.text)
            .join(''),
          text,
        );
      });
  });
});
