// Calls the API through nginx, as one person or as nobody.

import assert from 'node:assert/strict';
import { request, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Contract } from './contract.ts';

export type Headers = Record<string, string>;

/** Gives the response as soon as its headers have come. */
export function open(url: string, method = 'GET', headers: Headers = {}, body?: Buffer) {
  const length = body ? { 'content-length': body.length } : {};
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers: { ...length, ...headers }, agent: false }, resolve)
      .on('error', reject)
      .end(body);
  });
}

export async function read(message: IncomingMessage) {
  const bytes = await buffer(message);
  const type = message.headers['content-type']?.split(';')[0] ?? '';
  // Decoding strictly makes every test a check that the API only sends valid UTF-8.
  const body = type.endsWith('json')
    ? JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    : undefined;
  const { statusCode: status = 0, headers } = message;
  return { status, headers, type, bytes, text: bytes.toString(), body };
}

export type Response = Awaited<ReturnType<typeof read>>;

export class Client {
  constructor(
    readonly url: string,
    readonly contract: Contract,
    readonly headers: Headers = {},
  ) {}

  /** The same client with more headers. */
  with(headers: Headers) {
    return new Client(this.url, this.contract, { ...this.headers, ...headers });
  }

  /** Gives the response whatever its status. A Buffer is sent as it is, anything else as JSON. */
  async request(method: string, path: string, body?: unknown) {
    const bytes =
      body === undefined || Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
    const headers = { ...(bytes && { 'content-type': 'application/json' }), ...this.headers };
    const response = await read(await open(this.url + path, method, headers, bytes));
    this.contract.check(method, path, response);
    return response;
  }

  /** Insists on this status, and gives the parsed body. */
  async expect(status: number, method: string, path: string, body?: unknown) {
    const response = await this.request(method, path, body);
    const got = `${response.status} ${response.text.slice(0, 500)}`;
    assert.equal(response.status, status, `${method} ${path} should give ${status}, not ${got}`);
    return response.body;
  }

  /** Insists on this error status, and gives the cause that the response names. */
  async refused(status: number, method: string, path: string, body?: unknown): Promise<string> {
    const problem = await this.expect(status, method, path, body);
    return problem.detail ?? problem.error.message;
  }

  get(path: string) {
    return this.expect(200, 'GET', path);
  }

  create(path: string, body: unknown) {
    return this.expect(201, 'POST', path, body);
  }

  patch(path: string, body: object) {
    return this.expect(200, 'PATCH', path, body);
  }

  delete(path: string) {
    return this.expect(204, 'DELETE', path);
  }

  /** Follows a list's cursors, and gives each page's items. */
  async pages(path: string, limit = 200) {
    const first = `${path}${path.includes('?') ? '&' : '?'}limit=${limit}`;
    const pages = [await this.get(first)];
    for (let next; (next = pages.at(-1).next);)
      pages.push(await this.get(`${first}&cursor=${encodeURIComponent(next)}`));
    return pages.map(({ items }) => items);
  }

  async list(path: string) {
    return (await this.pages(path)).flat();
  }

  upload(name: string, content: Buffer | string) {
    const client = this.with({ 'content-type': 'application/octet-stream' });
    return client.create(`/api/attachments?name=${encodeURIComponent(name)}`, Buffer.from(content));
  }

  /** Gives a client that carries the response's cookie, as a page of the app does. */
  withCookie({ headers }: Response) {
    const cookie = headers['set-cookie']?.[0].split(';')[0];
    assert.ok(cookie, 'The response sets no cookie');
    return new Client(this.url, this.contract, { cookie, origin: this.url });
  }

  async logIn(email: string, password: string) {
    const response = await this.request('POST', '/api/login', { email, password });
    assert.equal(response.status, 200, response.text);
    return this.withCookie(response);
  }
}
