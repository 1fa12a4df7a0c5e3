// A git host on loopback, over TLS, that insists on a credential.

import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unique } from './fixtures.ts';
import { commitAll, gitBackend, printed, writeFolder, type Files } from './skills.ts';
import { selfSigned } from './tls.ts';

export class GitHost {
  readonly token = unique('token-');
  readonly basic = Buffer.from(`git:${this.token}`).toString('base64');
  readonly root = mkdtempSync(join(tmpdir(), 'covey-git-'));
  readonly requests: { path: string; authorization?: string }[] = [];
  /** Sees each request first, and answers it if it returns true. */
  intercept?: (request: IncomingMessage, response: ServerResponse) => unknown;
  address = '';
  /** For a stack that is to reach it. */
  env: Record<string, string> = {};
  private server!: Server;

  async start() {
    const { cert, key } = await selfSigned(this.root);
    const backend = gitBackend(() => this.root);
    const identity = { cert: readFileSync(cert), key: readFileSync(key) };
    this.server = createServer(identity, async (request, response) => {
      const { authorization } = request.headers;
      this.requests.push({ path: request.url!, authorization });
      if (await this.intercept?.(request, response)) return;
      if (request.headers.authorization === `Basic ${this.basic}`) return backend(request, response);
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end('Who are you?');
    });
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.address = `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.env = {
      COVEY_ALLOW_ADDRESSES: this.address,
      COVEY_SANDBOX_GIT_CA: identity.cert.toString(),
    };
    return this;
  }

  get url() {
    return `https://${this.address}`;
  }

  /** Makes a repository, or commits to its main branch. Gives its address. */
  commit(name: string, files: Files) {
    const folder = writeFolder(join(this.root, name), files);
    commitAll(folder);
    this.run(name, 'git config http.receivepack true');
    this.run(name, 'git config receive.denyCurrentBranch updateInstead');
    return `${this.url}/${name}`;
  }

  run(name: string, command: string) {
    return printed(join(this.root, name), command).toString().trim();
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
    rmSync(this.root, { recursive: true });
  }
}
