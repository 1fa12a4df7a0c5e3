// The real coding agents, each in Covey's sandbox with the network off, on a fake provider.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import type { ToolUse } from '../fakes/scripts.ts';
import { FakeVendor, type VendorKind } from '../fakes/vendor.ts';
import { newCodingScene } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { PRICES } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { decide } from '../support/tools.ts';

const BIN = process.env.CODING_AGENTS_BIN ?? '/usr/local/bin';
const PATIENCE_MS = 60_000;
const CALL_ID = 'call_trial';
const command = 'touch made.txt && echo it ran > made.txt';

const TRIALS: [program: string, kind: VendorKind, model: string, shell: ToolUse][] = [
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
  ['gemini-cli', 'google', 'gemini-3.8-flash', ['run_shell_command', { command }]],
  ['opencode', 'openai-compatible', 'fake-1', ['bash', { command, description: 'Write' }]],
  ['goose', 'openai-compatible', 'fake-1', ['shell', { command }]],
];

describe('real coding agents', () => {
  const stack = useStack();

  for (const [coding_agent, kind, id, [tool, args]] of TRIALS)
    it(`${coding_agent} asks, runs a command, answers, and stops at a cap`, async (t) => {
      const vendor = await FakeVendor.start(id);
      t.after(() => vendor.stop());
      let hasCalled = false;
      vendor.script = (call) => {
        if (hasCalled || !call.rawBody.includes(`"name":"${tool}"`)) return call.say('All done.');
        hasCalled = true;
        call.tool(tool, args, CALL_ID);
      };
      const models = [{ id, ...PRICES }];
      const provider = { ...vendor.endpoint(kind), coding_agent, command: undefined, models };
      const { chat, agent, project, file } = await newCodingScene(stack, { provider });
      for (const name of BIN === '/usr/local/bin' ? [] : readdirSync(BIN))
        symlinkSync(join(BIN, name), join(stack.folders, project.id, 'home/.local/bin', name));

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
