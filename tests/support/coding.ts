// Coding agents for tests, and their programs' way into the sandbox.

import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Chat } from './chat.ts';
import type { Client } from './client.ts';
import { newAgent, unique } from './fixtures.ts';
import { run } from './launcher.ts';
import { script } from './mcp.ts';
import type { Stack } from './stack.ts';

export const FAKE_AGENT = 'fakes/acp-agent.ts';
export const EXAMPLE_AGENT = 'node_modules/@agentclientprotocol/sdk/dist/examples/agent.js';

/** A message that has the fake agent take these steps. */
export const steps = (...list: object[]) => `Steps: ${JSON.stringify(list)}`;

/** The SDK's example uses this global, which Debian's Node.js 18 lacks. */
const CRYPTO = "globalThis.crypto ??= (await import('node:crypto')).webcrypto;";

const programs = new Map<string, string>();

/** Puts a program on the PATH of a folder's commands, as agent.mjs. */
export async function installAgent(stack: Stack, folder: string, source = FAKE_AGENT) {
  if (!programs.has(source)) programs.set(source, script(source).replace(/^#!.*/, ''));
  const bin = join(stack.folders, folder, 'home/.local/bin');
  mkdirSync(bin, { recursive: true });
  const program = `#!/usr/bin/env node\n${CRYPTO}\n${programs.get(source)}`;
  writeFileSync(join(bin, 'agent.mjs'), program, { mode: 0o755 });
  const { uid, gid } = statSync(stack.folders);
  await run('chown', ['-R', `${uid}:${gid}`, join(stack.folders, folder)]);
}

export const newCodingProvider = (owner: Client, fields = {}) =>
  owner.create('/api/providers', {
    name: unique('coder-'),
    kind: 'scripted',
    coding_agent: 'custom',
    command: ['agent.mjs'],
    ...fields,
  });

interface Options {
  owner?: Client;
  source?: string;
  provider?: object;
  agent?: object;
}

/** A chat with a coding agent, in a new project. */
export async function newCodingScene(stack: Stack, options: Options = {}) {
  const owner = options.owner ?? stack.admin;
  const project = await owner.create('/api/projects', { name: unique('project-') });
  await installAgent(stack, project.id, options.source);
  const provider = await newCodingProvider(owner, options.provider);
  const agent = await newAgent(owner, provider, options.agent);
  const chat = await Chat.create(owner, agent.id, { project_id: project.id });
  const file = (path: string) => join(stack.folders, project.id, 'files', path);
  return { project, provider, agent, chat, file };
}
