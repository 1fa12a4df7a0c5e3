// A model provider that never gives a whole reply. The benchmark's mock is the one that does.

import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

const FIRST_WORD = 'data: {"choices":[{"index":0,"delta":{"content":"Well"}}]}\n\n';

const begin = (response: ServerResponse) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' });

const refuse = (status: number) => (response: ServerResponse) =>
  response.writeHead(status).end('{"error":{"message":"Not now."}}');

const FAILURES: ((response: ServerResponse) => unknown)[] = [
  refuse(400),
  refuse(429),
  refuse(500),
  (response) => response.destroy(),
  (response) => begin(response).write(FIRST_WORD, () => response.destroy()),
  (response) => begin(response).end(FIRST_WORD),
  (response) => begin(response).end('data: {"choices":[{\n\n'),
];

/** Under `stalling` it says one word and no more. Under `failing` it fails in each way in turn. */
export async function startBadProvider() {
  let calls = 0;
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    request.resume().on('end', () => {
      if (request.url!.startsWith('/stalling/')) begin(response).write(FIRST_WORD);
      else FAILURES[calls++ % FAILURES.length](response);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    stalling: `${origin}/stalling`,
    failing: `${origin}/failing`,
    stop: () => server.close().closeAllConnections(),
  };
}
