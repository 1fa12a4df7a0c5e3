// COVEY_DOMAIN in containers, against Pebble.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { connect } from 'node:tls';
import { answerTo } from '../fakes/scripts.ts';
import { open } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newBusyScene } from '../support/fixtures.ts';
import { freePort } from '../support/launcher.ts';
import { startPebble } from '../support/pebble.ts';
import { startTunnel } from '../support/tls.ts';
import { exposed, HOST, Project, START_MS } from './project.ts';

const DOMAIN = 'covey.test';
const LIFETIME_SECONDS = 60;

class SecureProject extends Project {
  tunnel = '';
  get url() {
    return this.tunnel;
  }
}

describe('with a domain', () => {
  const project = new SecureProject();
  let pebble: Awaited<ReturnType<typeof startPebble>>;
  let httpPort: number, port: number, ca: string;

  before(async () => {
    [httpPort, port] = [await freePort(), await freePort()];
    pebble = await startPebble(project.folder, httpPort, LIFETIME_SECONDS, HOST);
    await pebble.pointAtLoopback(DOMAIN);
    ca = await pebble.root();
    chmodSync(pebble.settings.COVEY_ACME_CA, 0o644);
    project.configure({
      ...pebble.settings,
      COVEY_ACME_URL: await exposed(pebble.settings.COVEY_ACME_URL),
      COVEY_DOMAIN: DOMAIN,
    });
    project.tunnel = await startTunnel({ port, servername: DOMAIN, ca });
  });
  after(() => project.stop().finally(pebble.stop));

  /** Fails unless the certificate is valid for the domain. */
  async function serialNumber() {
    const socket = connect({ host: '127.0.0.1', port, servername: DOMAIN, ca });
    await once(socket, 'secureConnect');
    const { serialNumber } = socket.getPeerCertificate();
    socket.destroy();
    return serialNumber;
  }

  it('would publish 80 and 443 everywhere, and no plain port', async () => {
    const { ports } = JSON.parse(await project.compose('config --format json')).services.nginx;
    assert.deepEqual(
      ports.map(({ host_ip = 'all', published }) => `${host_ip}:${published}`),
      ['all:80', 'all:443'],
    );
  });

  it('gets a certificate, and redirects plain HTTP', async () => {
    project.configure({
      COVEY_LISTEN: '127.0.0.1',
      COVEY_HTTP_PORT: String(httpPort),
      COVEY_HTTPS_PORT: String(port),
    });
    await project.up();
    await project.reach();
    assert.ok((await project.setUp()).startsWith(`https://${DOMAIN}/setup#`));
    const redirect = (await open(`http://127.0.0.1:${httpPort}/chats`)).resume();
    assert.equal(redirect.headers.location, `https://${DOMAIN}/chats`);
  });

  it('renews it under an open stream', async () => {
    const { gate, listener, first } = await newBusyScene(project);
    const old = await serialNumber();
    await eventually(async () => (await serialNumber()) !== old, 'a renewal', START_MS);
    gate.open();
    await listener.untilText(first.run_id, answerTo('first'));
  });

  it('keeps it when the container is replaced', async () => {
    await pebble.stop();
    const old = await serialNumber();
    await project.up('--force-recreate --no-deps nginx');
    assert.equal(await eventually(serialNumber), old);
  });
});
