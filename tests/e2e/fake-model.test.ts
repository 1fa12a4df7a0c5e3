// The other tests are only as strict as the fake, so the vendors' own clients check it here.

import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import type { Call } from '../fakes/call.ts';
import { FakeModel, type FormatName } from '../fakes/model.ts';

const model = 'fake-1';
const hello = { role: 'user', content: 'Hello' } as const;

function thinkAndSay(call: Call) {
  call.think('Let me ', 'see.');
  call.say('Hi ', 'there');
}

async function start(t: TestContext, format: FormatName) {
  const fake = await FakeModel.start({ format, contextTokens: 100, script: thinkAndSay });
  t.after(() => fake.stop());
  return { baseURL: fake.baseUrl, apiKey: fake.key, maxRetries: 0 };
}

describe('the fake model', () => {
  it('speaks Chat Completions, and refuses what OpenAI refuses', async (t) => {
    const options = await start(t, 'chat');
    const ask = (fields = {}, client = new OpenAI(options)) =>
      client.chat.completions.stream({ model, messages: [hello], ...fields }).finalContent();

    assert.equal(await ask(), 'Hi there');
    await assert.rejects(ask({}, new OpenAI({ ...options, apiKey: 'wrong' })), /401/);
    await assert.rejects(ask({ model: 'other' }), /404/);
    await assert.rejects(ask({ surplus: 1 }), /surplus/);
    await assert.rejects(ask({ messages: [{ ...hello, content: '' }] }), /must have content/);
    await assert.rejects(ask({ messages: [{ ...hello, content: 'x'.repeat(401) }] }), /context/);
    const foreign = { role: 'assistant', content: 'Hi', reasoning_content: 'Not its own' };
    await assert.rejects(ask({ messages: [hello, foreign, hello] }), /did not write/);
  });

  it('speaks Responses, and takes back only reasoning that it encrypted', async (t) => {
    const client = new OpenAI(await start(t, 'responses'));
    const ask = (input) => client.responses.stream({ model, input, store: false }).finalResponse();

    const { output, output_text } = await ask([hello]);
    assert.equal(output_text, 'Hi there');
    const rest = [{ role: 'assistant', content: output_text }, hello];
    await ask([hello, output[0], ...rest]);
    await assert.rejects(
      ask([hello, { ...output[0], encrypted_content: 'a.b' }, ...rest]),
      /verif/,
    );
    await assert.rejects(ask([hello, output[0], hello]), /following item/);
  });

  it('speaks Anthropic Messages, and binds thinking to what came before it', async (t) => {
    const client = new Anthropic(await start(t, 'anthropic'));
    const ask = (fields = {}) =>
      client.messages
        .stream({ model, max_tokens: 99, messages: [hello], ...fields })
        .finalMessage();

    const { content } = await ask();
    assert.deepEqual(content[1], { type: 'text', text: 'Hi there' });
    const messages = [hello, { role: 'assistant', content }, hello];
    await ask({ messages });
    await assert.rejects(ask({ messages, system: 'Changed' }), /different conversation/);
    await assert.rejects(ask({ max_tokens: undefined }), /max_tokens/);
    const cached = { type: 'text', text: 'x', cache_control: { type: 'ephemeral' } };
    await assert.rejects(ask({ system: Array(5).fill(cached) }), /maximum of 4/);
    const unversioned = { headers: { 'anthropic-version': null } };
    await assert.rejects(client.models.list({}, unversioned), /anthropic-version/);
  });
});
