// Behind a second nginx, configured with the text of docs/https.md.

import assert from 'node:assert/strict';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { answerTo } from '../fakes/scripts.ts';
import { Client } from '../support/client.ts';
import { newBusyScene } from '../support/fixtures.ts';
import { freePort, ROOT } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { selfSigned, startServer, startTunnel } from '../support/tls.ts';

const CLIENT_ADDRESS = '127.0.0.7';

const manual = readFileSync(join(ROOT, 'docs/https.md'), 'utf8');
const block = (language: string) =>
  new RegExp('```' + language + '\n([^`]+)\n```').exec(manual)![1];

describe('behind the nginx of the manual', () => {
  const env = Object.fromEntries(
    block('sh')
      .split('\n')
      .map((line) => line.split('=')),
  );
  const stack = useStack({ env });
  const folder = mkdtempSync(join(tmpdir(), 'covey-proxy-'));
  let proxy: Awaited<ReturnType<typeof startServer>>, nobody: Client, owner: Client;

  before(async () => {
    const port = await freePort();
    const { cert } = await selfSigned(folder);
    const server = block('nginx')
      .replace('listen 443', `listen 127.0.0.1:${port}`)
      .replace(':8470', `:${stack.port}`)
      .replaceAll('/etc/ssl/covey', folder);
    const scratch = ['client_body', 'proxy', 'fastcgi', 'scgi', 'uwsgi'].map(
      (name) => `${name}_temp_path ${name};`,
    );
    writeFileSync(
      join(folder, 'nginx.conf'),
      `daemon off; pid pid; events {} http { access_log off; ${scratch.join(' ')} ${server} }`,
    );
    chmodSync(folder, 0o711); // root's nginx works as nobody
    proxy = await startServer(
      ['/usr/sbin/nginx', '-p', folder, '-c', 'nginx.conf', '-e', 'stderr'],
      port,
    );

    const tunnel = { port, ca: readFileSync(cert), localAddress: CLIENT_ADDRESS };
    nobody = new Client(await startTunnel(tunnel), stack.nobody.contract);
    owner = await nobody.logIn(stack.admin.email, stack.admin.password);
  });
  after(async () => {
    await proxy.stop();
    rmSync(folder, { recursive: true });
  });

  it("knows of TLS and of the client's own address", async () => {
    const { email, password } = stack.admin;
    const claiming = nobody.with({ 'x-forwarded-for': '192.0.2.1' });
    const { headers } = await claiming.request('POST', '/api/login', { email, password });
    assert.match(headers['set-cookie']![0], /; Secure/);
    assert.equal((await owner.get('/api/audit')).items[0].address, CLIENT_ADDRESS);
  });

  it('streams a reply before it has ended', async () => {
    const { gate, listener, first } = await newBusyScene(stack, { owner });
    gate.open();
    await listener.untilRun(first.run_id);
    assert.deepEqual([listener.text(first.run_id), listener.connections], [answerTo('first'), 1]);
  });

  it('carries the largest upload', async () => {
    const content = Buffer.alloc(50 * 1024 * 1024, 'a line of text\n');
    assert.equal((await owner.upload('large.txt', content)).size, content.length);
  });
});
