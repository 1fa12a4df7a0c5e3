// The fake's HTTP server: authorisation, bodies and errors, around the routes.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Gateway } from './gateway.ts';
import type { Limits } from './limits.ts';
import type { Routes } from './routes.ts';
import { Refusal, type World } from './world.ts';

export const API_PATH = '/api/v10';

/** Refusals that a correct client never earns. */
const FAULTS = [50006, 50035, 50109, 40005, 40333];

async function readBody(request: IncomingMessage) {
  const bytes = await buffer(request);
  const type = request.headers['content-type'] ?? '';
  if (bytes.length === 0) return { files: [] };
  if (type.startsWith('application/json')) return { body: JSON.parse(String(bytes)), files: [] };

  const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
  const files = [];
  for (let file; (file = form.get(`files[${files.length}]`));)
    files.push({ name: file.name, content: Buffer.from(await file.arrayBuffer()) });
  return { body: JSON.parse(String(form.get('payload_json') ?? '{}')), files };
}

function send(response: ServerResponse, status: number, body?: object) {
  response.writeHead(status, body ? { 'content-type': 'application/json' } : {});
  response.end(body && JSON.stringify(body));
}

export class Server {
  /** The route of each request that was carried out. */
  readonly served: string[] = [];
  private port = 0;
  /** Takes the place of the answer to the next post, once that has been made. */
  private spoil?: (response: ServerResponse) => void;
  private readonly http = createServer((request, response) => void this.serve(request, response));

  constructor(
    private readonly world: World,
    private readonly gateway: Gateway,
    private readonly routes: Routes,
    private readonly limits: Limits,
  ) {
    this.http.keepAliveTimeout = 0;
    this.http.on('upgrade', (request, stream, head) => gateway.upgrade(request, stream, head));
  }

  async open() {
    if (this.http.listening) return;
    await once(this.http.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.http.address() as AddressInfo).port;
    this.world.url = `http://127.0.0.1:${this.port}`;
  }

  async close() {
    const closed = new Promise((resolve) => this.http.close(resolve));
    this.http.closeAllConnections();
    this.gateway.drop();
    await closed;
  }

  swallowNextPost() {
    return new Promise<void>((resolve) => (this.spoil = () => resolve()));
  }

  failNextPost() {
    this.spoil = (response) => send(response, 502);
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url, this.world.url);
    try {
      if (url.pathname.startsWith('/cdn/')) this.serveFile(request, url, response);
      else await this.serveApi(request, url, response);
    } catch (error) {
      if (request.readableAborted) return;
      const { status, code, message, more } =
        error instanceof Refusal ? error : new Refusal(400, 50109, `Invalid request: ${error}`);
      const details = JSON.stringify(more);
      if (FAULTS.includes(code) && !details.includes('interactions_endpoint_url'))
        this.world.violations.push(`${request.method} ${url.pathname}: ${message} ${details}`);
      send(response, status, { message, code, ...more });
    }
  }

  private serveFile(request: IncomingMessage, url: URL, response: ServerResponse) {
    if (request.headers.authorization) this.world.violations.push('The token went to the CDN');
    const content = this.world.files.get(url.pathname.slice('/cdn/'.length));
    if (content && url.searchParams.has('hm')) response.end(content);
    else response.writeHead(404).end('This content is no longer available.');
  }

  private findRoute(line: string) {
    for (const route of Object.keys(this.routes.table)) {
      const pattern = route.replace(' ', ` ${API_PATH}`).replaceAll('{}', '([^/]+)');
      const match = new RegExp(`^${pattern}$`).exec(line);
      if (match) return { route, params: match.slice(1) };
    }
    this.world.violations.push(`No such route: ${line}`);
    throw new Refusal(404, 0, '404: Not Found');
  }

  private async serveApi(request: IncomingMessage, url: URL, response: ServerResponse) {
    const { method, headers } = request;
    const input = { ...(await readBody(request)), query: url.searchParams };
    if (!/^DiscordBot \(.+, .+\)/.test(headers['user-agent']))
      throw new Refusal(403, 40333, 'internal network error');
    if (method === 'POST' && !headers['content-length'] && !headers['transfer-encoding'])
      throw new Refusal(411, 50109, 'Length Required');

    const { route, params } = this.findRoute(`${method} ${decodeURIComponent(url.pathname)}`);
    const isInteraction = / \/(interactions|webhooks)\//.test(route);
    if (!isInteraction && headers.authorization !== `Bot ${this.world.token}`)
      throw new Refusal(401, 0, '401: Unauthorized');

    const limit = this.limits.count(route, params[isInteraction ? 1 : 0], isInteraction);
    for (const [name, value] of Object.entries(limit.headers)) response.setHeader(name, `${value}`);
    if ('body' in limit) return send(response, 429, limit.body);

    const answer = await this.routes.table[route](input, ...params);
    this.served.push(route);
    if (this.spoil && route === 'POST /channels/{}/messages') {
      this.spoil(response);
      this.spoil = undefined;
    } else send(response, answer ? 200 : 204, answer);
  }
}
