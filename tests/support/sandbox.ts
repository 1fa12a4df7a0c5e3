// Calls the sandbox as another service does, on nginx's internal listener.

import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { descendants } from './processes.ts';
import type { Stack } from './stack.ts';

/** Give the stack this as COVEY_SANDBOX_KEY. */
export const SANDBOX_KEY = 'the key of the tests';

export function sign(
  stack: Stack,
  path: string,
  body: string,
  { key = SANDBOX_KEY, age = 0, store = stack.store } = {},
) {
  const time = Math.floor(Date.now() / 1000) - age;
  const signed = `${time}\nPOST\n${path}\n${store}\n${body}`;
  return `Covey-HMAC ${time} ${createHmac('sha256', key).update(signed).digest('hex')}`;
}

export async function postInside(
  stack: Stack,
  path: string,
  body: string,
  { authorization = sign(stack, path, body), signal = undefined as AbortSignal | undefined } = {},
) {
  const socketPath = join(stack.home, 'run/sockets/nginx.sock');
  const headers = { authorization, 'covey-store': stack.store };
  const call = request({ socketPath, path, method: 'POST', headers, signal });
  const [response] = await once(call.end(body), 'response');
  return { status: response.statusCode, body: await text(response) };
}

export async function runInside(
  stack: Stack,
  folder: string,
  script: string,
  { signal, ...fields }: { signal?: AbortSignal; timeout_ms?: number; person?: string } = {},
) {
  const label = JSON.stringify({ argv: ['sh', '-c', script], ...fields });
  const path = `/sandbox/folders/${folder}/run`;
  const { status, body } = await postInside(stack, path, `${label}\n`, { signal });
  assert.equal(status, 200, body);
  const end = body.indexOf('\n');
  return { ...JSON.parse(body.slice(0, end)), output: body.slice(end + 1) };
}

/** The processes of all commands, or those with one name. */
export const commandProcesses = (stack: Stack, name?: string) =>
  descendants(stack.launcher.pidOf('sandbox')).filter((found) => !name || found.name === name);
