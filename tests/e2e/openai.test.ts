import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import OpenAI from 'openai';
import type { Call } from '../fakes/call.ts';
import { answerTo, die, drip, Gate, refuse, throttle } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { dataUrl, PNG } from '../support/files.ts';
import { dialogue, newPerson, newScene, range, type SceneOptions } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';

const user = (content) => ({ role: 'user', content }) as const;

async function textOf(stream, seen: (text: string) => void = () => {}) {
  let text = '';
  for await (const chunk of stream) seen((text += chunk.choices[0]?.delta.content ?? ''));
  return text;
}

describe('the official OpenAI client', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10', COVEY_CHAT_COPIES: '2' } });
  const connect = (apiKey: string, maxRetries = 0) =>
    new OpenAI({ baseURL: `${stack.url}/v1`, apiKey, maxRetries });

  async function setUp(options: SceneOptions = {}) {
    const owner = await newPerson(stack);
    const scene = await newScene(stack, { owner, ...options });
    await owner.delete(scene.chat.path);
    const { completions } = connect(owner.token).chat;
    const body = { model: scene.agent.name, messages: [user('Hello')] };
    const ask = (fields = {}, extra = {}) => completions.create({ ...body, ...fields }, extra);
    const stream = (fields = {}) => completions.create({ ...body, ...fields, stream: true });
    return { ...scene, owner, completions, body, ask, stream };
  }

  it('lists the agents that the caller may use as models', async () => {
    const { owner, agent } = await setUp();
    const shared = await newScene(stack, { agent: { visibility: 'team' } });
    await newScene(stack);
    const { data } = await connect(owner.token).models.list();
    assert.deepEqual(data.map(({ id }) => id).sort(), [agent.name, shared.agent.name].sort());
    await stack.admin.delete(`/api/agents/${shared.agent.id}`);
  });

  it('gets the same completion streamed and whole, with reasoning and usage', async () => {
    const script = (call: Call) => {
      call.think('Hmm.');
      call.say('Hi ', 'there 😀');
      call.finish({ input: 30, output: 12 });
    };
    const { owner, completions, body, agent } = await setUp({ script });
    const whole = await owner.expect(200, 'POST', '/v1/chat/completions', body);
    assert.equal(whole.choices[0].message.reasoning_content, 'Hmm.');
    const stream = completions.stream({ ...body, stream_options: { include_usage: true } });
    let reasoning = '';
    stream.on(
      'chunk',
      ({ choices }) => (reasoning += choices[0]?.delta['reasoning_content'] ?? ''),
    );

    for (const { object, model, choices, usage } of [whole, await stream.finalChatCompletion()]) {
      assert.deepEqual([object, model, choices.length], ['chat.completion', agent.name, 1]);
      const { message, finish_reason } = choices[0];
      assert.deepEqual(
        [message.role, message.content, finish_reason],
        ['assistant', 'Hi there 😀', 'stop'],
      );
      assert.deepEqual(
        [usage.prompt_tokens, usage.completion_tokens, usage.total_tokens],
        [30, 12, 42],
      );
    }
    assert.equal(reasoning, 'Hmm.');
  });

  it('gets text as it is written', async () => {
    const gate = new Gate();
    const { stream } = await setUp({ script: gate.hold() });
    const text = await textOf(await stream(), (soFar) => soFar && gate.open());
    assert.equal(text, answerTo('Hello'));
  });

  it('is told when the reply hit the output limit', async () => {
    const script = (call: Call) => {
      call.say('Cut sh');
      call.finish({ truncated: true });
    };
    const { ask, completions, body } = await setUp({ script });
    for (const { choices } of [await ask(), await completions.stream(body).finalChatCompletion()])
      assert.equal(choices[0].finish_reason, 'length');
  });

  describe('without user', () => {
    it('gives the whole history, system message included, and nothing carries over', async () => {
      const { ask, model } = await setUp({ agent: { instructions: 'Be kind.' } });
      const history = [
        user('a'),
        { role: 'assistant', content: 'b' },
        user([{ type: 'text', text: 'c' }]),
      ];
      await ask({ messages: [{ role: 'system', content: 'Be brief.' }, ...history] });
      await ask();
      assert.deepEqual(
        model.calls.map(({ texts }) => texts),
        [['a', 'b', 'c'], ['Hello']],
      );
      assert.match(model.calls[0].prompt.system, /Be kind\.[^]*Be brief\./);
      assert.doesNotMatch(model.calls[1].prompt.system, /Be brief/);
    });

    it("leaves a record, apart from the person's own chats", async () => {
      const { ask, owner } = await setUp();
      await ask();
      assert.deepEqual(await owner.list('/api/chats'), []);
      const [{ id, usd }] = await owner.list('/api/chats?one_off=true');
      assert.deepEqual(await new Chat(owner, id).texts(), dialogue('Hello'));
      assert.ok(usd > 0);
    });

    it('has an image passed on to the model, or is told that it cannot be', async () => {
      const { owner, body, model } = await setUp();
      const url = dataUrl('image/png', PNG);
      const messages = [
        user([
          { type: 'text', text: 'Look' },
          { type: 'image_url', image_url: { url } },
        ]),
      ];
      const { status, text } = await owner.request('POST', '/v1/chat/completions', {
        ...body,
        messages,
      });
      if (status === 200) assert.deepEqual(model.calls[0].prompt.messages[0].files, [url]);
      else assert.match(text, /image/);
    });
  });

  describe('with user', () => {
    it('continues the chat of that name, and only the last message is taken', async () => {
      const { ask, stream, model, owner } = await setUp();
      await ask({ user: 'one', messages: [user('a')] });
      await ask({ user: 'two', messages: [user('other')] });
      await textOf(await stream({ user: 'one', messages: [user('ignored'), user('b')] }));
      assert.deepEqual(model.calls[2].texts, [...dialogue('a'), 'b']);
      const chats = await owner.list('/api/chats');
      assert.equal(chats.length, 2);
      assert.deepEqual(await new Chat(owner, chats[0].id).texts(), dialogue('a', 'b'));
    });

    it("does not share that chat with another caller's of the same name", async () => {
      const { agent, model } = await newScene(stack, { agent: { visibility: 'team' } });
      for (const { token, email } of [stack.admin, await newPerson(stack)])
        await connect(token).chat.completions.create({
          model: agent.name,
          user: 'same',
          messages: [user(email)],
        });
      assert.equal(model.calls[1].texts.length, 1);
      await stack.admin.delete(`/api/agents/${agent.id}`);
    });

    it('queues calls that come at once in one chat, and gives each its own answer', async () => {
      const { ask, stream, owner } = await setUp();
      const call = async (n: number) => {
        const fields = { user: 'new', messages: [user(`m${n}`)] };
        return n % 2
          ? textOf(await stream(fields))
          : (await ask(fields)).choices[0].message.content;
      };
      assert.deepEqual(
        await Promise.all(range(8).map(call)),
        range(8).map((n) => answerTo(`m${n}`)),
      );
      assert.equal((await owner.list('/api/chats')).length, 1);
    });

    it('gets the first answer again for a repeated Idempotency-Key', async () => {
      const { ask, completions, body, model } = await setUp();
      const headers = { 'Idempotency-Key': 'once' };
      const answers = await Promise.all(range(3).map(() => ask({ user: 'u' }, { headers })));
      const late = await textOf(
        await completions.create({ ...body, user: 'u', stream: true }, { headers }),
      );
      const texts = [...answers.map(({ choices }) => choices[0].message.content), late];
      assert.deepEqual([texts, model.calls.length], [Array(4).fill(answerTo('Hello')), 1]);
    });

    it('does not run a one-off twice for one Idempotency-Key either', async () => {
      const { ask, model } = await setUp();
      const messages = [user('One'), { role: 'assistant', content: 'Two' }, user('Three')];
      const send = (key: string) => ask({ messages }, { headers: { 'Idempotency-Key': key } });
      const answers = await Promise.all(['a', 'a', 'b'].map(send));
      assert.equal(answers[0].id, answers[1].id);
      assert.deepEqual(
        model.calls.map((call) => call.texts),
        Array(2).fill(['One', 'Two', 'Three']),
      );
    });

    it('may hang up, and the run still finishes', async () => {
      const gate = new Gate();
      const { stream, owner, model } = await setUp({ script: gate.hold() });
      const response = await stream({ user: 'u' });
      await model.call(0);
      response.controller.abort();
      const chat = new Chat(owner, (await owner.list('/api/chats'))[0].id);
      gate.open();
      await eventually(async () => (await chat.texts())[1] === answerTo('Hello'));
    });
  });

  describe('on errors', () => {
    it('raises the right kind for a bad key, an unknown agent and what Covey cannot do', async () => {
      const { ask, model } = await setUp();
      await assert.rejects(connect('wrong').models.list(), OpenAI.AuthenticationError);
      await assert.rejects(ask({ model: 'nobody' }), { status: 404, code: 'model_not_found' });
      const unsupported = {
        tools: [{ type: 'function', function: { name: 'f' } }],
        n: 2,
        response_format: { type: 'json_object' },
        messages: [],
      };
      for (const [field, value] of Object.entries(unsupported))
        await assert.rejects(ask({ [field]: value }), { status: 400, message: RegExp(field) });
      assert.equal(model.calls.length, 0);
    });

    it('has none for the harmless fields that clients send', async () => {
      const { ask } = await setUp();
      const usual = {
        temperature: 0.2,
        n: 1,
        tools: [],
        response_format: { type: 'text' },
        seed: 1,
      };
      await ask({ ...usual, user: null, stream: null, stream_options: null, max_tokens: null });
    });

    it('sees the cause of a failure before any text', async () => {
      const { ask, stream } = await setUp({ script: refuse(400, 'No such thing.') });
      await assert.rejects(ask(), { status: 502, message: /No such thing/ });
      await assert.rejects(stream().then(textOf), /No such thing/);
    });

    it('is told that a budget is spent, in a way that no client retries', async () => {
      const { owner, ask, stream, model } = await setUp();
      const budget = { scope: 'user', scope_id: owner.id, period: 'day', usd: 0.0001 };
      await owner.create('/api/budgets', budget);
      const code = 'insufficient_quota';
      await assert.rejects(ask(), { status: 402, type: code, code, message: /daily budget/ });
      await assert.rejects(stream().then(textOf), { code });
      assert.equal(model.calls.length, 0);
    });

    it("does not add the same message to a chat again by the client's own retries", async () => {
      const { owner, body, model } = await setUp({ script: refuse(400) });
      await assert.rejects(connect(owner.token, 2).chat.completions.create({ ...body, user: 'u' }));
      assert.equal(model.calls.length, 1);
    });

    it('sees nothing of a retry before any text, nor of any retry when not streaming', async () => {
      const { ask, stream, model } = await setUp();
      model.next(throttle(0), refuse(503));
      assert.equal(await textOf(await stream()), answerTo('Hello'));
      model.next(die('Half'));
      assert.equal((await ask()).choices[0].message.content, answerTo('Hello'));
    });

    it('gets an error, and no text twice, when the model dies after text was sent', async () => {
      const gate = new Gate();
      const { stream, model } = await setUp({ script: drip(['Another ', 'answer']) });
      model.next(async (call) => {
        call.say('Half');
        await gate.opened;
        await call.die();
      });
      let received = '';
      const onText = (text: string) => (received = text) && gate.open();
      await assert.rejects(textOf(await stream(), onText), OpenAI.APIError);
      assert.equal(received, 'Half');
    });

    it('gets an error when the run is cancelled from elsewhere', async () => {
      const { ask, owner, model } = await setUp({ script: new Gate().hold() });
      const rejected = assert.rejects(ask({ user: 'u' }), /cancel|stopped/i);
      await model.call(0);
      const chat = new Chat(owner, (await owner.list('/api/chats'))[0].id);
      await chat.cancel((await chat.page()).runs[0].id);
      await rejected;
    });
  });
});
