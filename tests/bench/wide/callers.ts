// The two ways to call an operation: over HTTP, and with its command.

import { Agent, request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { Cli } from '../../support/cli.ts';
import type { Client } from '../../support/client.ts';
import { PATIENCE_MS } from '../../support/eventually.ts';
import type { Person } from '../../support/fixtures.ts';
import { attempt, kindOf } from '../../support/world.ts';
import type { Call, Caller } from './operations.ts';

const agent = new Agent({ keepAlive: true, timeout: 10_000 });

/** Stands in for the tests' client, whose checks would cost more than what is being measured. */
function leanClient(call: Call) {
  const { url } = call.person;
  const headers = { ...call.person.headers, ...call.headers };
  async function send(method: string, path: string, usual?: object) {
    const body = call.upload ?? usual;
    const bytes = Buffer.isBuffer(body) ? body : body && Buffer.from(JSON.stringify(body));
    const sent = bytes && { 'content-type': 'application/json', 'content-length': bytes.length };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, agent, headers: { ...sent, ...headers } }, resolve)
        .on('error', reject)
        .end(bytes);
    });
    const status = response.statusCode!;
    return { status, text: await (status < 400 ? finished(response.resume()) : text(response)) };
  }
  return { url, headers, request: send } as unknown as Client;
}

export const overHttp: Caller = async (call) => {
  const start = performance.now();
  const { status, text } = await attempt(leanClient(call), call.operation, call.world, call.input);
  return { ms: performance.now() - start, refusal: status < 400 ? undefined : text };
};

export const cliOf = ({ url, token }: Person) => new Cli({ COVEY_URL: url, COVEY_TOKEN: token });

/** These commands fail by design when the answer that they were given is bad news. */
const BAD_NEWS = /The check found a problem|has language servers only|has not ended yet/;

export const byCommand: Caller = async ({ person, operation, world, input, upload: own }) => {
  const words = operation.operationId.split('_');
  if (kindOf(operation)) words.push(world.ids[kindOf(operation)!]);

  async function run(_method: string, _path: string, body?: object) {
    const isJson = body && !Buffer.isBuffer(body);
    const flags = isJson
      ? ['--data', JSON.stringify(body)]
      : Object.entries(input).map(([name, value]) => `--${name.replaceAll('_', '-')}=${value}`);
    const upload = Buffer.isBuffer(body) ? (own ?? body) : undefined;
    const args = [...words, ...(upload ? ['-'] : []), ...flags];
    const running = cliOf(person).start(args, upload);
    running.child.stdout.removeAllListeners('data').resume();
    const limit = setTimeout(() => running.child.kill(), PATIENCE_MS);
    return running.ended.finally(() => clearTimeout(limit));
  }

  const start = performance.now();
  const done = await attempt({ request: run } as unknown as Client, operation, world, input);
  const { status, stderr } = done as unknown as { status: number; stderr: string };
  return {
    ms: performance.now() - start,
    refusal: status === 0 || BAD_NEWS.test(stderr) ? undefined : stderr,
  };
};
