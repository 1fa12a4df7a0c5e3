// A reverse proxy like a CDN's: it holds back a response unless told not to, and drops one that
// has been silent for too long.

import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

async function relay(answer: IncomingMessage, response: ServerResponse) {
  const streams =
    answer.headers['x-accel-buffering'] === 'no' ||
    answer.headers['content-type']?.startsWith('text/event-stream');
  response.writeHead(answer.statusCode!, answer.headers);
  if (!streams) return response.end(await buffer(answer));
  response.flushHeaders();
  for await (const chunk of answer) response.write(chunk);
  return response.end();
}

export async function startProxy(target: string, idleMs: number) {
  const server = createServer((incoming, response) => {
    const { method, headers } = incoming;
    const drop = () => response.destroy();
    const upstream = request(target + incoming.url, { method, headers, agent: false });
    upstream.on('response', (answer) => relay(answer, response).catch(drop));
    upstream.on('error', drop).setTimeout(idleMs, drop);
    response.on('close', () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
