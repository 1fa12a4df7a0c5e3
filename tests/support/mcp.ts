// MCP servers for tests, and their programs' way into the sandbox.

import { buildSync } from 'esbuild';
import { randomUUID } from 'node:crypto';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from './client.ts';
import { unique } from './fixtures.ts';
import { ROOT, run } from './launcher.ts';
import type { Stack } from './stack.ts';

/** A program and what it imports, as one script. */
export function script(path: string) {
  const options = { bundle: true, minify: true, write: false, platform: 'node' } as const;
  return buildSync({ ...options, format: 'esm', entryPoints: [join(ROOT, 'tests', path)] })
    .outputFiles[0].text;
}

let fake: string | undefined;

export function fakeCommand(kind: 'modern' | 'legacy' | 'fussy') {
  fake ??= script('fakes/mcp-stdio.ts');
  return ['node', '--input-type=module', '-e', fake, kind];
}

export const addServer = (owner: Client, fields: object) =>
  owner.create('/api/mcp-servers', { name: unique('s'), ...fields });

/** Adds a server after `install` has filled the home that its command will have for its owner. */
export async function installServer(
  stack: Stack,
  owner: Client,
  fields: object,
  install: (home: string) => unknown,
) {
  const server = await owner.create('/api/mcp-servers', { ...fields, enabled: false });
  const id = randomUUID();
  await stack.sql(
    'INSERT INTO mcp_connections (id, server_id, owner_id) VALUES ($1, $2, $3)',
    ...[id, server.id, server.owner_id],
  );
  const home = join(stack.folders, id, 'home');
  mkdirSync(home, { recursive: true });
  await install(home);
  const { uid, gid } = statSync(stack.folders);
  await run('chown', ['-R', `${uid}:${gid}`, join(stack.folders, id)]);
  return owner.patch(`/api/mcp-servers/${server.id}`, { enabled: true });
}

export const callServer = (client: Client, server: { id: string }, tool: string, args = {}) =>
  client.expect(200, 'POST', `/api/mcp-servers/${server.id}/call`, { tool, arguments: args });

/** What one of the fake's tools returned. */
export const askFake = async (...call: Parameters<typeof callServer>) =>
  JSON.parse((await callServer(...call)).content[0].text);
