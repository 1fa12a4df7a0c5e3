// An MCP server that takes only tokens which `oidc-provider` has granted for it. A refresh token
// works once, and using it again revokes the grant.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { sendJson } from './call.ts';
import { OpenIdProvider } from './openid.ts';

const TOOLS = ['read', 'write'].map((name) => ({ name, inputSchema: { type: 'object' } }));

export class GuardedServer {
  readonly authority = new OpenIdProvider();
  /** Members that replace those of its metadata. */
  metadata = {};
  /** Tokens that it has taken, and those that it no longer takes. */
  readonly seen = new Set<string>();
  readonly spurned = new Set<string>();
  tokenSeconds = 600;
  renewals = 0;
  private readonly server = createServer((request, response) => this.serve(request, response));

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/mcp`;
  }

  async start(redirectUri: string) {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const getResourceServerInfo = () => ({
      scope: 'read write',
      accessTokenTTL: this.tokenSeconds,
    });
    await this.authority.start(redirectUri, {
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        resourceIndicators: { getResourceServerInfo },
      },
      rotateRefreshToken: true,
      ttl: {
        AccessToken: () => this.tokenSeconds,
        RefreshToken: 600,
        Grant: 600,
        Interaction: 60,
        Session: 600,
      },
    });
    this.authority.provider.on('grant.success', ({ oidc }) => {
      if (oidc.params.grant_type === 'refresh_token') this.renewals++;
    });
  }

  stop() {
    this.authority.stop();
    this.server.close();
    this.server.closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse) {
    if (request.url === '/about') {
      const authorization_servers = [this.authority.issuer];
      const usual = { resource: this.url, authorization_servers, scopes_supported: ['read'] };
      return sendJson(response, 200, { ...usual, ...this.metadata });
    }
    if (request.method !== 'POST') return response.writeHead(404).end();

    const { id, method, params } = (await json(request)) as Record<string, never>;
    const refuse = (status: number, why = '') => {
      const challenge = `Bearer ${why}resource_metadata="${new URL('/about', this.url)}"`;
      response.writeHead(status, { 'www-authenticate': [challenge, 'DPoP algs="ES256"'] }).end();
    };
    const bearer = request.headers.authorization?.slice('Bearer '.length) ?? '';
    const token = await this.authority.provider.AccessToken.find(bearer);
    if (token?.aud !== this.url || this.spurned.has(bearer)) return refuse(401);
    this.seen.add(bearer);
    if (method === 'tools/call' && !token.scopes.has(params['name']))
      return refuse(403, `error="insufficient_scope", scope="${params['name']}", `);

    const results = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'guarded', version: '1' },
      },
      'tools/list': { tools: TOOLS },
      'tools/call': { content: [{ type: 'text', text: `Done for ${token.accountId}` }] },
    };
    if (id === undefined) return response.writeHead(202).end();
    const error = { code: -32601, message: 'No such method' };
    sendJson(response, 200, {
      jsonrpc: '2.0',
      id,
      ...(results[method] ? { result: results[method] } : { error }),
    });
  }
}
