// The `oidc-provider` package on loopback, with a login page that asks only for a name.

import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label><button>Go on</button></form>`;

export class OpenIdProvider {
  /** Each account's claims, by subject. Like Okta, it gives most of them only as UserInfo. */
  readonly accounts = new Map<string, object>();
  readonly client = { client_id: 'covey:test', client_secret: 'a secret+with/odd=:%signs~' };
  provider!: Provider;
  private readonly server = createServer();

  constructor(private readonly host = '127.0.0.1') {}

  get issuer() {
    return `http://${this.host}:${(this.server.address() as AddressInfo).port}`;
  }

  async start(redirectUri: string, configuration = {}) {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const provider = new Provider(this.issuer, {
      clients: [{ ...this.client, redirect_uris: [redirectUri] }],
      jwks: { keys: [privateKey.export({ format: 'jwk' })] },
      cookies: { keys: ['for tests'] },
      claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, ...this.accounts.get(sub) }),
      }),
      ...configuration,
    });
    this.provider = provider;
    const serve = provider.callback();
    this.server.on('request', (request, response) => {
      if (request.url?.startsWith('/interaction/')) void interact(provider, request, response);
      else serve(request, response);
    });
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }
}

/** An empty name stands for pressing Cancel. */
async function interact(provider: Provider, request: IncomingMessage, response: ServerResponse) {
  if (request.method === 'GET')
    return response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_PAGE);

  const accountId = new URLSearchParams(await text(request)).get('account');
  const finish = (result: object) => provider.interactionFinished(request, response, result);
  if (!accountId) return finish({ error: 'access_denied', error_description: 'You cancelled.' });

  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  if (params.resource) grant.addResourceScope(params.resource, params.scope);
  return finish({ login: { accountId }, consent: { grantId: await grant.save() } });
}
