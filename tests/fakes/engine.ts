// As much of Docker's Engine API as a container backend uses. Its one container is the real
// covey-backend, as a plain process of the host's account.

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Host } from '../support/backends.ts';

const ID = '[^/?]+';
const VERSION = '1.47';

export class FakeEngine {
  readonly calls: string[] = [];
  securityOptions = ['name=seccomp,profile=default'];
  hasImage = false;
  /** What `docker inspect` shows. */
  container?: { Id: string; Config; State: { Status: string } };
  private readonly execs = new Map<string, { Cmd: string[]; Env: string[] }>();
  private readonly server = createServer(async (request, response) => {
    const call = `${request.method} ${request.url}`;
    this.calls.push(call);
    const [status, body] = await this.answer(call, JSON.parse((await text(request)) || '{}'));
    response.writeHead(status).end(typeof body === 'string' ? `{"message":"${body}"}` : JSON.stringify(body));
  }).unref();

  constructor(private readonly host: Host) {}

  /** Gives its address. */
  async listen(folder: string) {
    const path = join(folder, `covey-engine-${randomUUID()}.sock`);
    await once(this.server.listen({ path, writableAll: true }), 'listening');
    return `unix://${path}`;
  }

  close() {
    this.server.close();
  }

  private async answer(versioned: string, body): Promise<[number, (object | string)?]> {
    if (versioned === 'GET /version') return [200, { ApiVersion: VERSION, MinAPIVersion: '1.44' }];
    const call = versioned.replace(` /v${VERSION}/`, ' /');
    if (call === versioned) return [400, 'The path names no version that is supported'];
    const is = (pattern: string) => RegExp(`^${pattern}(\\?|$)`).test(call);
    if (is('GET /info')) return [200, { OSType: 'linux', SecurityOptions: this.securityOptions }];
    if (is('GET /images/.+/json'))
      return this.hasImage ? [200, { Id: 'sha256:1' }] : [404, 'No such image'];
    if (is('POST /containers/create')) {
      if (this.container) return [409, 'The container name is already in use'];
      this.container = { Id: randomUUID(), Config: body, State: { Status: 'created' } };
      return [201, { Id: this.container.Id }];
    }
    if (!this.container) return [404, 'No such container'];

    const { Config, State } = this.container;
    if (is(`GET /containers/${ID}/json`)) return [200, this.container];
    if (is(`POST /containers/${ID}/start`)) {
      if (State.Status === 'running') return [304];
      State.Status = 'running';
      const [{ HostIp, HostPort }] = Config.HostConfig.PortBindings[`${Config.Cmd.at(-1)}/tcp`];
      this.host.launch(this.command(Config.Env, Config.Cmd.slice(0, -1), `${HostIp}:${HostPort}`));
      return [204];
    }
    if (is(`POST /containers/${ID}/exec`)) {
      if (State.Status !== 'running') return [409, 'Container is not running'];
      const Id = randomUUID();
      this.execs.set(Id, body);
      return [201, { Id }];
    }
    if (is(`POST /exec/${ID}/start`)) {
      const { Cmd, Env } = this.execs.get(call.split('/')[2])!;
      if (!body.Detach) return [400, 'The connection would be taken over'];
      await this.host.run(...this.command([...Config.Env, ...Env], Cmd));
      return [200];
    }
    if (!is(`DELETE /containers/${ID}`)) return [404, 'page not found'];
    this.container = undefined;
    await this.host.down();
    return [204];
  }

  private command(variables: string[], [program, ...words]: string[], ...more: string[]) {
    const here = program.replace('/opt/covey', this.host.bin);
    return ['env', `TMPDIR=${this.host.home}`, ...variables, here, ...words, ...more];
  }
}
