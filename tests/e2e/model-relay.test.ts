// A sandboxed program's model calls: what is let by, and what it is charged.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { afterEach, beforeEach, describe, it } from 'node:test';
import { die, stall, type Script } from '../fakes/scripts.ts';
import { FakeVendor } from '../fakes/vendor.ts';
import { steps } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { newRelayScene, post, RELAY_URL } from '../support/relay.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval } from '../support/tools.ts';

const MESSAGES = '/v1/messages';
const COMPLETIONS = '/v1/chat/completions';
const ASK = { model: 'm', max_tokens: 5000, stream: true, messages: [] };
/** A dollar for 1,000 tokens of output. */
const BY_OUTPUT = { input_usd_per_mtok: 0, output_usd_per_mtok: 1000 };

const counts = (row) =>
  [row.input_tokens, row.cached_tokens, row.output_tokens, row.nano_usd].map(Number);

describe('the model relay', () => {
  const stack = useStack({ env: { COVEY_LEASE_MS: '2000' } });
  let vendor: FakeVendor;
  beforeEach(async () => (vendor = await FakeVendor.start('m')));
  afterEach(() => vendor.stop());

  for (const [kind, path, wholePath] of [
    ['anthropic', MESSAGES, MESSAGES],
    ['openai', '/v1/responses', '/v1/responses'],
    ['openai-compatible', '/v1/chat/completions', '/v1/chat/completions'],
    [
      'google',
      '/v1beta/models/m:streamGenerateContent?alt=sse',
      '/v1beta/models/m:generateContent',
    ],
  ] as const)
    it(`meters ${path}, streamed or not`, async () => {
      vendor.script = (call) => {
        call.say('Héllo.');
        call.finish({ input: 1000, cached: 400, output: 50 });
      };
      const scene = await newRelayScene(stack, vendor, kind);
      const { lines, rows } = await scene.run(
        post(path, ASK),
        post(wholePath, { ...ASK, stream: false }, '-H "Transfer-Encoding: chunked"'),
      );
      assert.match(lines[0], /Héllo\..* 200 0$/);
      assert.match(lines[1], /^\{.*\} 200 0$/);
      assert.deepEqual(rows.map(counts), [
        [1000, 400, 50, 1_900_000],
        [100, 0, 10, 300_000],
      ]);
      const { user_id, agent_id, project_id, estimated } = rows[0];
      assert.deepEqual(
        [user_id, agent_id, project_id, estimated],
        [stack.admin.id, scene.agent.id, scene.project.id, false],
      );
    });

  it('lets by only what it can pay for', async () => {
    const scene = await newRelayScene(stack, vendor, 'anthropic');
    const image = { type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } };
    const marked = { type: 'text', text: 'a', cache_control: { type: 'ephemeral', ttl: '1h' } };
    const { lines, rows } = await scene.run(
      post(MESSAGES, { ...ASK, model: 'dearer' }),
      post('/v1/messages/batches', ASK),
      post(MESSAGES, { ...ASK, tools: [{ type: 'web_search_20250305', name: 'web_search' }] }),
      post(MESSAGES, { ...ASK, messages: [{ role: 'user', content: [image] }] }),
      post(MESSAGES, ASK, '-H "Content-Encoding: gzip"'),
      post(MESSAGES, ASK, '-H "Content-Length: 40000000"'),
      post('/v1/messages/count_tokens', ASK),
      `curl -s ${RELAY_URL}/v1/models; echo`,
      post(MESSAGES, { ...ASK, speed: 'fast', system: [marked] }),
    );
    [
      /may call only m.* 400 0$/,
      /no such request.* 404 0$/,
      /web_search_20250305.* 400 0$/,
      /an address or an id.* 400 0$/,
      /uncompressed.* 400 0$/,
      /at most 32 MiB.* 413 0$/,
      /"input_tokens":7.* 200 0$/,
      /"id":"m"/,
    ].forEach((pattern, i) => assert.match(lines[i], pattern));
    assert.deepEqual(vendor.urls, ['/v1/messages/count_tokens', MESSAGES]);
    const system = [{ ...marked, cache_control: { type: 'ephemeral' } }];
    assert.deepEqual(vendor.calls[0].body, { ...ASK, system });
    assert.equal(rows.length, 1);
  });

  it('finds a provider’s tool or stored content wherever a request may name it', async () => {
    const search = { type: 'web_search_20250305', name: 'web_search' };
    const adding = (definition) => ({
      type: 'tool_addition',
      tool: { type: 'tool_definition', definition },
    });
    const saying = (block) => ({ ...ASK, messages: [{ role: 'system', content: [block] }] });
    const anthropic = await newRelayScene(stack, vendor, 'anthropic');
    const { lines } = await anthropic.run(
      post(MESSAGES, saying(adding(search))),
      post(MESSAGES, saying({ type: 'compaction', tool_changes: [adding(search)] })),
      post(MESSAGES, { ...ASK, thread: { type: 'continue', previous_message_id: 'msg_1' } }),
      post(MESSAGES, { ...saying(adding({ name: 'own' })), thread: { type: 'create' } }),
    );
    assert.match(lines[0], /web_search_20250305.* 400 0$/);
    assert.match(lines[1], /web_search_20250305.* 400 0$/);
    assert.match(lines[2], /previous_message_id.* 400 0$/);
    assert.match(lines[3], / 200 0$/);

    const path = '/v1/chat/completions';
    const compatible = await newRelayScene(stack, vendor, 'openai-compatible');
    const others = await compatible.run(
      post(path, { ...ASK, messages: [{ role: 'assistant', audio: { id: 'audio_1' } }] }),
      post(path, { ...ASK, stream: 'true' }),
    );
    assert.match(others.lines[0], /an address or an id.* 400 0$/);
    assert.match(others.lines[1], /`stream` must be true or false.* 400 0$/);
    assert.deepEqual(vendor.urls, [MESSAGES]);
  });

  it('holds calls in parallel to a cap, and names it', async () => {
    vendor.script = (call) => call.finish({ output: call.outputLimit });
    const scene = await newRelayScene(stack, vendor, 'anthropic', BY_OUTPUT);
    await scene.cap(12);
    const call = post(MESSAGES, { ...ASK, thinking: { type: 'enabled', budget_tokens: 4000 } });
    const turn = await scene.start(`for i in 1 2 3 4 5; do echo "$(${call})" & done; wait`);
    assert.match((await scene.chat.ended(turn.run_id, 'failed')).error, /budget/);
    assert.deepEqual(vendor.calls.map((call) => call.outputLimit).sort(), [2000, 5000, 5000]);
    const spent = (await turn.ledger()).reduce((sum, row) => sum + Number(row.nano_usd), 0);
    assert.equal(spent, 12e9);
  });

  it('holds a call to a cap under whichever name its server knows the limit', async () => {
    const ask = post(COMPLETIONS, { ...ASK, max_tokens: undefined, max_completion_tokens: 5000 });
    const likeOllama: Script = (call) => call.finish({ output: call.body.max_tokens ?? 9000 });
    const likeOpenAI: Script = (call) =>
      call.body.max_tokens
        ? call.refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        : call.finish({ output: call.body.max_completion_tokens ?? 9000 });
    for (vendor.script of [likeOllama, likeOpenAI]) {
      const scene = await newRelayScene(stack, vendor, 'openai-compatible', BY_OUTPUT);
      await scene.cap(2);
      const { lines, rows } = await scene.run(ask);
      assert.match(lines[0], / 200 0$/);
      assert.deepEqual(
        rows.map(({ nano_usd }) => Number(nano_usd)),
        [2e9],
      );
    }
  });

  it('lets a program pick no host, and reserves at most the window for a PDF', async () => {
    const prices = { input_usd_per_mtok: 1, output_usd_per_mtok: 0, context_tokens: 100_000 };
    const scene = await newRelayScene(stack, vendor, 'openai-compatible', prices);
    await scene.cap(0.5);
    const uncountable = { type: 'file', file: { file_data: 'data:application/pdf;base64,YWJj' } };
    const { lines } = await scene.run(
      post(COMPLETIONS, { ...ASK, provider: { order: ['dear'] } }),
      post(COMPLETIONS, { ...ASK, provider: { sort: 'throughput', zdr: true } }),
      post(COMPLETIONS, { ...ASK, messages: [{ role: 'user', content: [uncountable] }] }),
    );
    assert.match(lines[0], /`provider.order`.* 400 0$/);
    assert.deepEqual(vendor.calls[0].body.provider, { zdr: true });
    assert.match(lines[2], / 200 0$/);
  });

  it('passes on or refuses what would change the answer, and does not drop it', async () => {
    const compatible = await newRelayScene(stack, vendor, 'openai-compatible');
    const kept = { logit_bias: { 7: -100 }, provider: { data_collection: 'deny', require_parameters: true } };
    const { lines } = await compatible.run(
      post(COMPLETIONS, { ...ASK, n: 2 }),
      post(COMPLETIONS, { ...ASK, web_search_options: {} }),
      post(COMPLETIONS, { ...ASK, ...kept, n: 1, service_tier: 'priority' }),
    );
    assert.match(lines[0], /`n`.* 400 0$/);
    assert.match(lines[1], /`web_search_options`.* 400 0$/);
    const stream_options = { include_usage: true };
    assert.deepEqual(vendor.calls[0].body, { ...ASK, ...kept, stream_options });

    const instruction = { parts: [{ text: 'Be brief.' }] };
    const google = await newRelayScene(stack, vendor, 'google');
    const path = '/v1beta/models/m:streamGenerateContent?alt=sse';
    await google.run(post(path, { system_instruction: instruction }));
    assert.deepEqual(vendor.calls[1].body, { systemInstruction: instruction });
  });

  it('refuses a model without a price under a cap', async () => {
    const scene = await newRelayScene(stack, vendor, 'anthropic', {});
    await scene.cap(5);
    const turn = await scene.start(post(MESSAGES, ASK));
    assert.match((await scene.chat.ended(turn.run_id, 'failed')).error, /no known price/);
    assert.deepEqual(vendor.urls, []);
  });

  it('hides the key, and shows and charges a stream that breaks off', async () => {
    const scripts = [
      (call) => call.refuse(429, `Slow down, ${vendor.key}.`),
      (call) => call.say(vendor.key),
      die('word'.repeat(100)),
    ];
    vendor.script = (call) => scripts.shift()!(call);
    const scene = await newRelayScene(stack, vendor, 'anthropic');
    const { lines, rows } = await scene.run(...scripts.map(() => post(MESSAGES, ASK)), 'env');
    assert.match(lines[0], /Slow down.* 429 0$/);
    assert.match(lines[2], /word.* 200 18$/);
    assert.ok(!lines.join().includes(vendor.key));
    assert.deepEqual(counts(rows[0]), [0, 0, 0, 0]);
    assert.deepEqual([Number(rows[2].output_tokens), rows[2].estimated], [100, true]);
  });

  it('refuses a call that is made after the turn', async () => {
    const scene = await newRelayScene(stack, vendor, 'anthropic');
    await scene.run(
      `(until [ -e go ]; do sleep 0.02; done; (${post(MESSAGES, ASK)}) > a; mv a late) &> /dev/null &`,
    );
    writeFileSync(scene.file('go'), '');
    await eventually(() => existsSync(scene.file('late')), 'the late call');
    assert.match(readFileSync(scene.file('late'), 'utf8'), /No run.* 503 0$/m);
    assert.deepEqual(vendor.urls, []);
  });

  it('keeps a call that is made while the run is parked, until that resumes', async () => {
    const { chat, file } = await newRelayScene(stack, vendor, 'anthropic');
    const until = (name: string) => `until [ -e ${name} ]; do sleep 0.02; done`;
    const call = post(MESSAGES, ASK, '--trace-ascii sent');
    writeFileSync(file('later'), `${until('go')}; (${call}) > a; mv a answer`);
    const { run_id } = await chat.send(
      steps({ sh: 'bash later > /dev/null 2>&1 &' }, { sh: until('answer'), asks: true }),
    );
    const approval = await pendingApproval(chat, run_id);
    writeFileSync(file('go'), '');
    await eventually(() => existsSync(file('sent')), 'the call');
    assert.deepEqual(vendor.urls, []);
    await decide(chat, approval, { allow: true });
    await chat.ended(run_id);
    assert.match(readFileSync(file('answer'), 'utf8'), /Hello.* 200 0$/m);
  });

  it('charges a call whose worker dies, and serves the program’s next', async () => {
    const scripts = [stall('word'), (call) => call.say('Again.')];
    vendor.script = (call) => scripts.shift()!(call);
    const scene = await newRelayScene(stack, vendor, 'anthropic', BY_OUTPUT);
    await scene.cap(12);
    const turn = await scene.start(post(MESSAGES, ASK), post(MESSAGES, ASK));
    await eventually(() => vendor.calls[0], 'the call');
    await stack.launcher.kill('chat-1');
    const lines = await turn.output();
    assert.match(lines[0], / (200 18|503 0)$/);
    assert.match(lines[1], /Again\..* 200 0$/);
    await scene.chat.ended(turn.run_id);
    await eventually(async () => (await turn.ledger()).length === 2, 'both rows');
    const estimated = (await turn.ledger()).filter((row) => row.estimated);
    assert.equal(estimated.length, 1);
    assert.ok(Number(estimated[0].nano_usd) > 0);
    assert.deepEqual(await stack.sql('SELECT id FROM reservations'), []);
  });

  it('cuts a call off at a cancel and at the emergency stop, and settles it', async () => {
    vendor.script = stall('word');
    const scene = await newRelayScene(stack, vendor, 'anthropic');
    const stops = [
      (runId: string) => scene.chat.cancel(runId),
      () => stack.admin.expect(200, 'POST', '/api/stop', { reason: 'A test' }),
    ];
    for (const [i, stop] of stops.entries()) {
      const turn = await scene.start(post(MESSAGES, ASK));
      const call = await eventually(() => vendor.calls[i], 'the call');
      await stop(turn.run_id);
      await call.closed;
      const row = await eventually(async () => (await turn.ledger())[0], 'its row');
      assert.equal(row.estimated, true);
    }
    assert.deepEqual(await stack.sql('SELECT id FROM reservations'), []);
  });
});
