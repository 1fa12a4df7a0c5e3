// The limits on what a git host or a backend may send.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { after, before, describe } from 'node:test';
import { startRogue } from '../support/backends.ts';
import { Chat } from '../support/chat.ts';
import { newScene, unique } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import { useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';
import { MIB, trialsOn } from './trials.ts';

describe('a limit on a transfer', () => {
  const host = new GitHost();
  const env = { COVEY_SANDBOX_MEMORY_MB: '48', COVEY_SANDBOX_FILE_MB: '4' };
  before(async () => Object.assign(env, (await host.start()).env));
  after(() => host.stop());
  const stack = useStack({ env });
  const { holds, post } = trialsOn(stack);

  before(() => post('/api/git-credentials', { url: `${host.url}/`, token: host.token }));

  async function clone(url: string) {
    const { id } = await post('/api/projects', { name: 'a' });
    await post(`/api/projects/${id}/git/clone`, { url });
  }

  holds("a clone's file", [4 * MIB - 20_000, 20 * MIB], /4 M/, (size) =>
    clone(host.commit(unique('r'), { a: randomBytes(size) })),
  );

  // Git holds the whole file as it checks it. Only the history has it, so it is never written out.
  holds(
    "a clone's memory",
    [32, 320],
    /memory/,
    (mib) => {
      const name = unique('r');
      const url = host.commit(name, { a: 'a' });
      host.run(name, `truncate -s ${mib}M big`);
      host.commit(name, {});
      host.run(name, 'rm big');
      host.commit(name, {});
      return clone(url);
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );

  /** Throws the tool's failure, on a backend whose every command prints that. */
  async function answered(output: string, tool: string, input: object) {
    const rogue = await startRogue(host.root);
    rogue.answer = `${JSON.stringify({ exit_code: 0, output_bytes: output.length })}\n${output}`;
    const backend = await post('/api/backends', { name: unique('b'), ...rogue.fields });
    const project = await post('/api/projects', { name: 'a', backend_id: backend.id });
    const scene = await newScene(stack);
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project.id });
    const { text } = await runTool({ ...scene, chat }, tool, input);
    assert.match(text, /quail/, text.slice(0, 200));
  }

  holds("the bytes of a backend's answer", [4 * MIB, 100 * MIB], /more than it was asked/, (size) =>
    answered('quail'.padEnd(size, ' quail\n'), 'shell', { command: 'true' }),
    { mib: 128 },
  );

  holds("the values in a backend's answer", [299_900, 1_500_000], /300,000 values/, (count) =>
    answered(`${JSON.stringify({ text: 'quail', pad: Array(count).fill(0) })}\n`, 'read_file', {
      path: 'a',
    }),
  );
});
