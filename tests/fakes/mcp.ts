// An MCP server that holds a client to one era's rules. mcp-stdio.ts runs it as a command.

import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const MODERN = '2026-07-28';
const LEGACY = '2025-06-18';
const META = 'io.modelcontextprotocol/';
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export type Era = 'modern' | 'legacy';

const tool = (name: string, properties = {}, more = {}) => ({
  name,
  description: `Does ${name}.`,
  inputSchema: { type: 'object', properties },
  ...more,
});

/** Valid JSON Schema of which Covey's own validator knows little, and some that is not valid. */
const ODD_SCHEMA = {
  type: 'object',
  $defs: { id: { type: ['string', 'null'] } },
  required: ['id', 7],
  properties: { id: { $ref: '#/$defs/id' }, any: true, n: { type: 'integer' }, odd: { type: 5 } },
  additionalProperties: false,
  patternProperties: { '^x-': {} },
};

const TOOLS = [
  tool('echo', { region: { type: 'string', 'x-mcp-header': 'Region' } }),
  tool('whoami', {}, { description: 'Names the giraffe.', annotations: { readOnlyHint: true } }),
  tool('odd', {}, { inputSchema: ODD_SCHEMA }),
  tool('bad-header', { n: { type: 'number', 'x-mcp-header': 'N' } }),
  ...['media', 'fail', 'slow', 'huge', 'crash', 'again', 'ré sumé', 'covey_hook_x'].map((name) =>
    tool(name),
  ),
];

const MEDIA = [
  { type: 'image', data: PNG, mimeType: 'image/jpeg' },
  { type: 'audio', data: '/////w==', mimeType: 'audio/wav' },
  { type: 'resource', resource: { uri: 'note://1', blob: btoa('From a blob') } },
  { type: 'resource_link', uri: 'note://2', name: 'second' },
];

const text = (value: unknown) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

export class FakeMcp {
  /** The method of every message, in order. */
  heard: string[] = [];
  private readonly run = randomUUID();
  private isInitialized = false;

  constructor(public era: Era) {}

  /** Gives the response, or nothing to a notification. `key` is the credential that came with it. */
  async answer({ id, method, params }, key = '') {
    this.heard.push(method);
    if (method === 'notifications/initialized') this.isInitialized = true;
    if (id === undefined) return;
    try {
      const result = await this.serve(method, params ?? {}, key);
      const type = this.era === 'modern' && { resultType: 'complete' };
      return { jsonrpc: '2.0', id, result: { ...type, ...result } };
    } catch (error) {
      return { jsonrpc: '2.0', id, error: { code: error.code, message: error.message } };
    }
  }

  private async serve(method: string, params, key: string) {
    const meta = params._meta ?? {};
    if (this.era === 'modern') {
      if (meta[`${META}protocolVersion`] !== MODERN || !meta[`${META}clientCapabilities`])
        throw new Refusal(-32022, 'Unsupported version');
      if (method === 'server/discover') return { supportedVersions: [MODERN], capabilities: {} };
    } else if (method === 'initialize') {
      return { protocolVersion: LEGACY, capabilities: {}, serverInfo: { name: 'a', version: '1' } };
    } else if (!this.isInitialized || meta[`${META}protocolVersion`]) {
      throw new Refusal(-32602, 'Not initialized');
    }
    if (method === 'tools/call') return this.call(params, key);
    if (method !== 'tools/list') throw new Refusal(-32601, 'Method not found');
    // An empty cursor is a cursor.
    if (params.cursor === undefined) return { tools: TOOLS.slice(0, 3), nextCursor: '' };
    if (params.cursor === '') return { tools: TOOLS.slice(3), nextCursor: 'last' };
    return { tools: key ? [tool(`for-${key.slice(-3)}`)] : [] };
  }

  private async call({ name, arguments: args, requestState }, key: string) {
    if (name === 'whoami')
      return text({ run: this.run, key, ends: key.slice(-3), heard: this.heard });
    if (name === 'media') return { content: MEDIA, structuredContent: { sum: 3 } };
    if (name === 'fail') return { ...text('No such row'), isError: true };
    if (name === 'huge') return text('x'.repeat(17 << 20));
    if (name === 'again' && args.stateless) return { resultType: 'input_required' };
    if (name === 'again' && !requestState)
      return { resultType: 'input_required', requestState: 'half' };
    if (name === 'slow') await sleep(args.ms, null, { ref: false });
    return text(requestState ?? args);
  }
}

const decode = (value?: string | string[]) =>
  value
    ?.toString()
    .replace(/^=\?base64\?(.*)\?=$/, (_, code) => Buffer.from(code, 'base64').toString());

/** The same over streamable HTTP. In the legacy era, a call's answer must be fetched by resuming. */
export class FakeMcpHttp extends FakeMcp {
  session = randomUUID();
  url = '';
  abandoned = 0;
  private readonly unsent = new Map<string, Promise<unknown>>();
  private readonly server = createServer((request, response) => void this.take(request, response));

  async start() {
    await new Promise<void>((resolve) => this.server.listen(0, '127.0.0.1', resolve));
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/mcp`;
    return this;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private objection({ headers }: IncomingMessage, { method, params }) {
    if (this.era === 'legacy') {
      if (method === 'initialize') return headers['mcp-session-id'] && 400;
      if (!headers['mcp-session-id'] || headers['mcp-protocol-version'] !== LEGACY) return 400;
      return headers['mcp-session-id'] !== this.session && 404;
    }
    const matches =
      headers['mcp-protocol-version'] === MODERN &&
      headers['mcp-method'] === method &&
      decode(headers['mcp-name']) === params?.name &&
      decode(headers['mcp-param-region']) === params?.arguments?.region;
    return !matches && 400;
  }

  private async take(request: IncomingMessage, response: ServerResponse) {
    const stream = (events: string) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events);
    if (request.method === 'GET') {
      const answer = await this.unsent.get(String(request.headers['last-event-id']));
      return stream(`data: ${JSON.stringify(answer)}\n\n`);
    }
    response.on('close', () => (this.abandoned += Number(!response.writableEnded)));
    const message = JSON.parse(Buffer.concat(await request.toArray()).toString());
    const status =
      request.headers.accept === 'application/json, text/event-stream'
        ? this.objection(request, message)
        : 406;
    if (status) return response.writeHead(status).end('Refused');

    const answering = this.answer(message, String(request.headers['x-key'] ?? ''));
    if (this.era === 'legacy' && message.method === 'tools/call') {
      this.unsent.set(String(message.id), answering);
      return stream(`id: ${message.id}\nretry: 10\ndata: \n\n`);
    }
    const answer = await answering;
    if (!answer) return response.writeHead(202).end();
    const session = this.era === 'legacy' && { 'mcp-session-id': this.session };
    if (message.params?.arguments?.badly) return response.writeHead(400).end('Done, badly');
    response.writeHead(200, { 'content-type': 'application/json', ...session });
    response.end(JSON.stringify(answer));
  }
}
