// The real coding agents, each in Covey's sandbox with the network off, on a fake provider.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it, type TestContext } from 'node:test';
import type { ToolUse } from '../fakes/scripts.ts';
import { FakeVendor, type VendorKind } from '../fakes/vendor.ts';
import { newCodingScene } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { PRICES } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { decide } from '../support/tools.ts';

const BIN = join(process.env.CODING_AGENTS_PREFIX!, 'bin');
const PATIENCE_MS = 60_000;
const command = 'touch made.txt && echo it ran > made.txt';
const patch =
  "apply_patch <<'END'\n*** Begin Patch\n*** Add File: made.txt\n+it ran\n*** End Patch\nEND";

type Trial = [program: string, kind: VendorKind, model: string, shell: ToolUse];

const TRIALS: Trial[] = [
  ['claude-code', 'anthropic', 'claude-sonnet-5-5', ['Bash', { command }]],
  [
    'codex',
    'openai',
    'gpt-5.4',
    [
      'exec_command',
      { cmd: command, sandbox_permissions: 'require_escalated', justification: 'To write.' },
    ],
  ],
  ['codex', 'openai', 'gpt-5.4', ['exec_command', { cmd: patch }]],
  ['gemini-cli', 'google', 'gemini-3.8-flash', ['run_shell_command', { command }]],
  ['opencode', 'openai-compatible', 'fake-1', ['bash', { command, description: 'Write' }]],
  ['opencode', 'anthropic', 'claude-sonnet-5-5', ['bash', { command, description: 'Write' }]],
  ['opencode', 'openai', 'gpt-5.4', ['bash', { command, description: 'Write' }]],
  ['goose', 'openai-compatible', 'fake-1', ['shell', { command }]],
  ['goose', 'anthropic', 'claude-sonnet-5-5', ['shell', { command }]],
  ['goose', 'openai', 'gpt-5.4', ['shell', { command }]],
];

describe('real coding agents', () => {
  const stack = useStack();

  /** A chat with the program, whose model makes one tool call and then says that it is done. */
  async function newTrial(t: TestContext, [coding_agent, kind, id, [tool, args]]: Trial) {
    const vendor = await FakeVendor.start(id);
    t.after(() => vendor.stop());
    let hasCalled = false;
    vendor.script = (call) => {
      if (hasCalled || !call.rawBody.includes(`"name":"${tool}"`)) return call.say('All done.');
      hasCalled = true;
      call.tool(tool, args);
    };
    const models = [{ id, ...PRICES }];
    const provider = { ...vendor.endpoint(kind), coding_agent, command: undefined, models };
    const scene = await newCodingScene(stack, { provider });
    for (const name of readdirSync(BIN))
      symlinkSync(join(BIN, name), join(stack.folders, scene.project.id, 'home/.local/bin', name));
    return { ...scene, vendor };
  }

  it('codex is told that its own sandbox cannot start, and runs nothing unasked', async (t) => {
    const read: ToolUse = ['exec_command', { cmd: 'ls' }];
    const { chat, vendor } = await newTrial(t, ['codex', 'openai', 'gpt-5.4', read]);
    await chat.ended((await chat.send('Look.')).run_id, 'completed', PATIENCE_MS);
    const results = vendor.calls.flatMap(({ body }) => body.input).map(({ output }) => output ?? '');
    assert.match(vendor.calls[0].rawBody, /your own cannot start/);
    assert.match(results.join(''), /Creating new namespace failed/);
  });

  for (const trial of TRIALS)
    it(`${trial[0]} on ${trial[1]} asks, makes a file, answers, and stops at a cap`, async (t) => {
      const { chat, agent, file, vendor } = await newTrial(t, trial);
      const { run_id } = await chat.send('Make a file.');
      const stopped = async () => {
        const run = await chat.run(run_id);
        return !['queued', 'running'].includes(run.status) && run;
      };
      const run = await eventually(stopped, 'the permission request', PATIENCE_MS);
      assert.equal(run.status, 'waiting', JSON.stringify([run, await chat.texts(), vendor.urls]));
      const [approval] = await stack.sql('SELECT id FROM approvals WHERE run_id = $1', run_id);
      await decide(chat, approval, { allow: true });
      await chat.ended(run_id, 'completed', PATIENCE_MS);
      assert.equal(readFileSync(file('made.txt'), 'utf8'), 'it ran\n');
      assert.match((await chat.texts()).at(-1), /All done\./);

      const rows = await stack.sql('SELECT * FROM ledger WHERE run_id = $1', run_id);
      assert.ok(rows.filter((row) => row.nano_usd > 0 && !row.estimated).length >= 2);
      assert.equal(rows.length, vendor.urls.filter((url) => !/count_?tokens/i.test(url)).length);

      const cap = { scope: 'agent', scope_id: agent.id, period: 'month', usd: 0.001 };
      await stack.admin.create('/api/budgets', cap);
      const refused = await chat.ended((await chat.send('Again.')).run_id, 'failed', PATIENCE_MS);
      assert.match(refused.error, /budget/);
    });
});
