// COVEY_DOMAIN, against Pebble: from a failed first attempt to a renewal under an open stream.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import type { ServerResponse } from 'node:http';
import { connect as connectHttp2 } from 'node:http2';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, before, describe, it, type TestContext } from 'node:test';
import { connect, type ConnectionOptions } from 'node:tls';
import { answerTo } from '../fakes/scripts.ts';
import { open, read } from '../support/client.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import { newBusyScene } from '../support/fixtures.ts';
import { cleanEnv, freePort, ROOT, run, type Env } from '../support/launcher.ts';
import { startPebble } from '../support/pebble.ts';
import { Stack } from '../support/stack.ts';
import { selfSigned, startTunnel } from '../support/tls.ts';

const DOMAIN = 'covey.test';
const LIFETIME_SECONDS = 12;
const PATIENCE_MS = 90_000; // dehydrated starts hundreds of processes

const scratch = fs.mkdtempSync(join(tmpdir(), 'covey-https-'));
after(() => fs.rmSync(scratch, { recursive: true }));

class SecureStack extends Stack {
  tunnel = '';
  get url() {
    return this.tunnel;
  }
}

describe('with a domain', () => {
  let stack: SecureStack, pebble: Awaited<ReturnType<typeof startPebble>>;
  let httpPort: number, port: number, ca: string;

  before(async () => {
    [httpPort, port] = [await freePort(), await freePort()];
    pebble = await startPebble(scratch, httpPort, LIFETIME_SECONDS);
    ca = await pebble.root();
    stack = new SecureStack({
      env: {
        ...pebble.settings,
        COVEY_DOMAIN: 'Covey.Test.',
        COVEY_ACME_EMAIL: 'admin@example.com',
        COVEY_LISTEN: '127.0.0.1',
        COVEY_HTTP_PORT: String(httpPort),
        COVEY_HTTPS_PORT: String(port),
      },
    });
    stack.tunnel = await startTunnel({ port, rejectUnauthorized: false });
    await stack.start();
  });
  after(() => stack.stop().finally(pebble.stop));

  /** Gives the certificate, if it is valid for the domain. */
  async function handshake(options: ConnectionOptions = {}) {
    const socket = connect({ host: '127.0.0.1', port, servername: DOMAIN, ca, ...options });
    await once(socket, 'secureConnect');
    const certificate = socket.getPeerCertificate();
    socket.destroy();
    return certificate;
  }
  const folder = () => {
    const root = join(stack.home, 'certificates');
    return join(root, fs.readdirSync(root)[0]);
  };
  async function chainForServices() {
    const socket = join(stack.home, 'run/sockets/nginx.sock');
    const flags = ['--fail', '--noproxy', '*', '--unix-socket', socket];
    return (await run('curl', [...flags, 'http://localhost/certificate'])).stdout;
  }
  async function health() {
    const { findings } = await stack.admin.get('/api/health/report');
    return findings.find(({ check }) => check === 'certificate').summary;
  }
  const failures = () => stack.logs('certificate').match(/failed: .*/g) ?? [];

  it('starts without a certificate, and says why there is none', async () => {
    const failure = await eventually(() => failures()[0], 'a failure', PATIENCE_MS);
    assert.match(failure, /resolve.*covey\.test must point at this machine.*The next try is at/);
    assert.match(stack.launcher.output, /failed: .*resolve|no certificate yet/);
    assert.match(stack.launcher.output, /running at https:\/\/covey\.test\n/);
    await assert.rejects(handshake(), /self.signed/);
    await assert.rejects(chainForServices(), /404/);
    assert.equal(await health(), 'covey.test has none yet.');
  });

  it('does not ask again just because it was restarted', async () => {
    await stack.launcher.kill('certificate');
    await eventually(() => failures().length === 2);
    assert.equal(failures()[1], failures()[0]);
    assert.equal(pebble.orders(), 1);
  });

  it('gets one at a restart, a quarter of an hour after a long run of failures', async () => {
    await pebble.pointAtLoopback(DOMAIN);
    fs.writeFileSync(join(folder(), 'attempts'), `99 ${Math.floor(Date.now() / 1000) - 900} 0`);
    // As if the first registration had been cut short.
    const [account] = fs.readdirSync(join(folder(), 'accounts'));
    fs.writeFileSync(join(folder(), 'accounts', account, 'account_key.pem'), '');
    await stack.launcher.kill('certificate');

    const certificate = await eventually(handshake, 'a certificate', PATIENCE_MS);
    assert.equal(certificate.subjectaltname, `DNS:${DOMAIN}`);
    assert.equal(fs.statSync(join(folder(), 'certificate.pem')).mode & 0o077, 0);
    await eventually(async () => (await health()) === 'That of covey.test has 0 days left.');
  });

  it('renews it with a new key, and an open stream goes on', async () => {
    const { gate, listener, first } = await newBusyScene(stack);
    const old = await eventually(handshake, 'a certificate', PATIENCE_MS);
    const renewed = await eventually(
      async () => {
        const served = await handshake();
        return served.serialNumber !== old.serialNumber && served;
      },
      'a renewal',
      PATIENCE_MS,
    );
    assert.notDeepEqual(renewed.pubkey, old.pubkey);
    assert.ok(
      Date.parse(renewed.valid_from) - Date.parse(old.valid_from) >= (LIFETIME_SECONDS / 2) * 1000,
    );

    gate.open();
    await listener.untilRun(first.run_id);
    assert.equal(listener.text(first.run_id), answerTo('first'));
    assert.equal(listener.connections, 1);
    await stack.launcher.down('certificate');
  });

  it('redirects plain HTTP to its own name, but for challenges', async () => {
    for (const plain of [httpPort, port]) {
      const { status, headers } = await read(
        await open(`http://127.0.0.1:${plain}/api/me?a=b`, 'GET', { host: 'elsewhere.test' }),
      );
      assert.deepEqual([status, headers.location], [308, `https://${DOMAIN}/api/me?a=b`]);
    }
    const challenge = await read(
      await open(`http://127.0.0.1:${httpPort}/.well-known/acme-challenge/none`),
    );
    assert.equal(challenge.status, 404);
  });

  it('speaks HTTP/2, with HSTS and secure cookies', async () => {
    const session = connectHttp2(`https://127.0.0.1:${port}`, { rejectUnauthorized: false });
    const request = session.request({
      ':method': 'POST',
      ':path': '/api/login',
      'content-type': 'application/json',
    });
    request.end(JSON.stringify({ email: stack.admin.email, password: stack.admin.password }));
    const [[headers], body] = await Promise.all([once(request, 'response'), text(request)]);
    session.close();
    assert.equal(headers[':status'], 200, body);
    assert.equal(headers['strict-transport-security'], 'max-age=31536000');
    for (const cookie of headers['set-cookie']) assert.match(cookie, /; Secure/);
  });

  it('refuses old protocols and weak ciphers', async () => {
    const tls12 = { maxVersion: 'TLSv1.2', rejectUnauthorized: false } as const;
    await handshake(tls12);
    await assert.rejects(
      handshake({ ...tls12, ciphers: 'ECDHE-ECDSA-AES128-SHA' }),
      /handshake failure/,
    );
    await assert.rejects(
      handshake({ minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' }),
      /protocol version/,
    );
  });

  it('starts with the certificate that it has', async () => {
    // First, or a renewal could replace the certificate and the failure noted below.
    await stack.launcher.stop();
    // The launcher tells its own run's lines from earlier ones by the second.
    await sleep(1000);
    const { serialNumber } = new X509Certificate(
      fs.readFileSync(join(folder(), 'certificate.pem')),
    );
    fs.writeFileSync(join(folder(), 'attempts'), `1 ${Math.floor(Date.now() / 1000)} 0`);
    await stack.restart();
    assert.equal((await handshake({ rejectUnauthorized: false })).serialNumber, serialNumber);
    const chain = await chainForServices();
    assert.equal(new X509Certificate(chain).serialNumber, serialNumber);
    assert.doesNotMatch(chain, /PRIVATE KEY/);
    assert.match(stack.launcher.output, /The present one is valid until/);
  });
});

/** start() runs the keeper against it, until its first report. */
async function fakeAuthority(t: TestContext, answer: (response: ServerResponse) => void) {
  const folder = fs.mkdtempSync(join(scratch, 'authority-'));
  const { cert, key } = await selfSigned(folder);
  const identity = { cert: fs.readFileSync(cert), key: fs.readFileSync(key) };
  const server = createServer(identity, (_, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  fs.mkdirSync(join(folder, 'challenges'));
  fs.writeFileSync(join(folder, 'nginx.pid'), 'none');

  const COVEY_ACME_URL = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  const env = { ...cleanEnv(), COVEY_DOMAIN: DOMAIN, COVEY_ACME_URL, COVEY_ACME_CA: cert };
  async function start() {
    const keeper = spawn(join(ROOT, 'deploy/keep-certificate'), [folder, folder], {
      env,
      detached: true,
    });
    const [line] = await once(keeper.stdout, 'data');
    process.kill(-keeper.pid!);
    return JSON.parse(line).message;
  }
  return { start };
}

describe('an authority that limits the rate', () => {
  it('is left alone for as long as it asks, across restarts', async (t) => {
    let requests = 0;
    const { start } = await fakeAuthority(t, (response) => {
      requests++;
      response.writeHead(429, { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' });
      response.end(
        '{"type":"urn:ietf:params:acme:error:rateLimited","detail":"too many for \\"covey.test\\""}',
      );
    });
    for (const which of ['first', 'second'])
      assert.match(
        await start(),
        /failed: too many for "covey.test"\. The next try is at 2100-01-01/,
        which,
      );
    assert.equal(requests, 1);
  });
});

describe('an address that is no usable authority', () => {
  const directory = { newOrder: 'x', newNonce: 'x', newAccount: 'x', revokeCert: 'x' };
  const meta = { termsOfService: 'x', externalAccountRequired: true };
  for (const [name, status, body, cause] of [
    ['a web page', 404, '<p>Not here</p>\n', /failed: An error .* \(Status 404\)\. The next/],
    ['one for customers', 200, JSON.stringify({ ...directory, meta }), /an external account/],
  ] as const)
    it(`is named as the cause: ${name}`, async (t) => {
      const { start } = await fakeAuthority(t, (response) => response.writeHead(status).end(body));
      assert.match(await start(), cause);
    });
});

// Only the function that reads them is run, so nothing can be asked of any authority.
describe('the settings of HTTPS', () => {
  const script =
    'source lib/settings.sh; source lib/https.sh; read_https_settings; echo $COVEY_LISTEN $COVEY_PUBLIC_URL';
  const check = (env: Env) =>
    run('bash', ['-euc', script], {
      cwd: join(ROOT, 'deploy'),
      env: { PATH: process.env.PATH, ...env },
    });
  const own = { COVEY_DOMAIN: DOMAIN, COVEY_ACME_URL: 'https://authority.test/' };

  it('open Covey to the network at its domain', async () => {
    assert.equal((await check(own)).stdout, '0.0.0.0 https://covey.test\n');
  });

  it('are refused with their cause', async () => {
    for (const [env, cause] of [
      [{ COVEY_DOMAIN: 'https://covey.test' }, /no https:\/\/ or port/],
      [{ COVEY_DOMAIN: 'a.test b.test' }, /one host name/],
      [{ COVEY_DOMAIN: '192.0.2.1' }, /one host name/],
      [{ COVEY_ACME_URL: '' }, /reserved name/],
      [{ COVEY_ACME_URL: '', COVEY_DOMAIN: 'covey.example.com' }, /reserved name/],
      [{ COVEY_ACME_URL: 'letsencrypt' }, /COVEY_ACME_URL must/],
      [{ COVEY_ACME_EMAIL: 'a"b@example.com' }, /COVEY_ACME_EMAIL must/],
      [{ COVEY_ACME_CA: join(scratch, 'missing') }, /COVEY_ACME_CA/],
      [{ COVEY_HTTP_PORT: '443' }, /must differ/],
      [{ COVEY_PUBLIC_URL: 'http://covey.test' }, /COVEY_PUBLIC_URL must/],
    ] as const)
      await assert.rejects(check({ ...own, ...env }), { code: 78, stderr: cause });
  });
});
