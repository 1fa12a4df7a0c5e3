// Packages for tests, and the two steps of installing one.

import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from './client.ts';

export const EXAMPLE = fileURLToPath(new URL('../../extensions/key-guard', import.meta.url));

export const archiveOf = (folder: string) => execFileSync('tar', ['-czC', folder, '.']);

export function archive(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'covey-extension-'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const bytes = archiveOf(folder);
  rmSync(folder, { recursive: true });
  return bytes;
}

interface Plan {
  /** Each is a jq filter of the arguments. A hook's gives its verdict, and a tool's its text. */
  hooks?: Record<string, string>;
  tools?: Record<string, string>;
  manifest?: object;
  files?: Record<string, string>;
}

/** A package whose server is made of the filters. One that gives `empty` never answers. */
export function newPackage(name: string, { hooks = {}, tools = {}, manifest, files }: Plan = {}) {
  const results = [
    ...Object.entries(hooks).map(([hook, filter]) => [
      `covey_hook_${hook}`,
      `{content: [], structuredContent: (${filter})}`,
    ]),
    ...Object.entries(tools).map(([tool, filter]) => [
      tool,
      `{content: [{type: "text", text: (${filter})}]}`,
    ]),
  ];
  const listed = results.map(([name]) => ({ name, inputSchema: { type: 'object' } }));
  const hello = {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name, version: '1' },
  };
  const server = `select(has("id")) | {jsonrpc: "2.0", id} +
    if .method == "initialize" then {result: ${JSON.stringify(hello)}}
    elif .method == "tools/list" then {result: {tools: ${JSON.stringify(listed)}}}
    ${results.map(([tool, result]) => `elif .params.name == "${tool}" then {result: (.params.arguments | ${result})}`).join('\n')}
    else {error: {code: -32601, message: "Method not found"}} end`;
  return archive({
    'extension.json': JSON.stringify({
      format: 1,
      name,
      version: '1',
      description: 'For a test.',
      command: ['jq', '--unbuffered', '-c', '-f', 'server.jq'],
      hooks: Object.keys(hooks),
      ...manifest,
    }),
    'server.jq': server,
    ...files,
  });
}

export const review = (person: Client, bytes: Buffer) =>
  person.expect(200, 'POST', '/api/extensions/review', bytes);

export async function install(person: Client, bytes: Buffer, fields = {}) {
  const { digest } = await review(person, bytes);
  return person.create('/api/extensions', { digest, ...fields });
}
