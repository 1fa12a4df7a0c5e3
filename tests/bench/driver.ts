// A lean HTTP client. The tests' own checks every answer against the OpenAPI document and opens a
// connection for each, which would cost more than what is being measured.

import { Agent, request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { WebSocket } from 'ws';

export class Driver {
  private readonly agent = new Agent({ keepAlive: true, maxFreeSockets: Infinity });

  constructor(
    private readonly url: string,
    private readonly token = '',
    private readonly headers = {},
  ) {}

  /** POSTs the body, or GETs without one. Anything but success throws. */
  async open(path: string, body?: object, moreHeaders = {}, method = body ? 'POST' : 'GET') {
    const isRaw = Buffer.isBuffer(body);
    const headers = {
      ...(this.token && { authorization: `Bearer ${this.token}` }),
      'content-type': isRaw ? 'application/octet-stream' : 'application/json',
      ...this.headers,
      ...moreHeaders,
    };
    const options = { agent: this.agent, method, headers };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.url + path, options, resolve)
        .on('error', reject)
        .end(isRaw ? body : JSON.stringify(body));
    });
    if (response.statusCode! >= 300)
      throw new Error(`${path} gave ${response.statusCode}: ${await text(response)}`);
    return response;
  }

  async json(path: string, body?: object, headers = {}) {
    return JSON.parse(await text(await this.open(path, body, headers)));
  }

  async drain(path: string) {
    await finished((await this.open(path)).resume());
  }

  async remove(path: string) {
    await finished((await this.open(path, undefined, {}, 'DELETE')).resume());
  }

  socket(path: string) {
    return new WebSocket(this.url + path, { headers: { authorization: `Bearer ${this.token}` } });
  }

  close() {
    this.agent.destroy();
  }
}

/** Hands on each event's name and parsed data until the stream ends. */
export async function readEvents(stream: IncomingMessage, take: (name: string, data) => void) {
  let pending = '';
  let name = '';
  for await (const piece of stream.setEncoding('utf8')) {
    const lines = (pending + piece).split('\n');
    pending = lines.pop()!;
    for (const line of lines) {
      if (line.startsWith('event:')) name = line.slice('event:'.length).trim();
      else if (/^data: ?\{/.test(line)) take(name, JSON.parse(line.slice('data:'.length)));
    }
  }
}
