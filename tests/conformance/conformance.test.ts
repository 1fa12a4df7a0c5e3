// MCP's official suite against a real Covey. docs/mcp-server.md says why the rest are left out.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { after, before, describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { run } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';

const SERVER = ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection'];
const CLIENT = ['initialize', 'tools_call', 'sse-retry'];
const AUTH = `metadata-default metadata-var1 metadata-var2 metadata-var3 scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit
  token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none pre-registration
  2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback resource-mismatch
  offline-access-scope offline-access-not-supported`;

describe('the conformance suite', () => {
  const stack = useStack();

  // The suite cannot send a token, so this adds one and changes nothing else.
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, ...stack.admin.headers };
    const forward = request(
      stack.url + incoming.url,
      { method: incoming.method, headers },
      (answer) => answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(forward);
  });
  before(() => once(proxy.listen(0, '127.0.0.1'), 'listening'));
  after(() => void proxy.close());

  async function passes(...words: string[]) {
    const options = {
      cwd: fileURLToPath(new URL('.', import.meta.url)),
      env: { ...process.env, COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token },
    };
    const { stdout, stderr, code } = await run(
      'node_modules/.bin/conformance',
      words,
      options,
    ).catch((failure) => failure);
    assert.ok(
      !code && /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/.test(stdout + stderr),
      stdout + stderr,
    );
  }

  for (const scenario of SERVER)
    it(`server: ${scenario}`, () => {
      const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
      return passes('server', '--url', url, '--scenario', scenario);
    });

  for (const scenario of [...CLIENT, ...AUTH.split(/\s+/).map((name) => `auth/${name}`)])
    it(`client: ${scenario}`, () =>
      passes('client', '--command', 'node --import tsx client.ts', '--scenario', scenario));
});
