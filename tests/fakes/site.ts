// A web server on loopback that answers as a test says, and remembers what it was sent.

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Visit {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export type Page = (visit: Visit, response: ServerResponse) => unknown;

export const serve =
  (type: string, body: string | Buffer, status = 200, headers = {}): Page =>
  (_, response) =>
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);

export const json = (value: unknown, status = 200) =>
  serve('application/json', JSON.stringify(value), status);

export const redirect = (location: string, status = 302) =>
  serve('text/plain', 'Moved', status, { location });

export class Site {
  readonly visits: Visit[] = [];
  connections = 0;
  private readonly pages = new Map<string, Page>();
  private readonly server = createServer((request, response) => {
    void text(request).then((body) => {
      const { method = '', headers } = request;
      const visit = { method, url: new URL(request.url ?? '', this.url), headers, body };
      this.visits.push(visit);
      (this.pages.get(visit.url.pathname) ?? serve('text/plain', 'Not here', 404))(visit, response);
    });
  });

  async start() {
    this.server.on('connection', () => this.connections++);
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** As COVEY_ALLOW_ADDRESSES takes it. */
  get address() {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  get url() {
    return `http://${this.address}`;
  }

  /** Serves a page at a path, and gives its address. */
  put(path: string, page: Page) {
    this.pages.set(path, page);
    return this.url + path;
  }
}
