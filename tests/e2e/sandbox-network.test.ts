// The sandbox's proxy. Every address here is a loopback server of this test's own.

import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { newScene } from '../support/fixtures.ts';
import { Stack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';

/** Makes a repository, an npm package and a wheel in served/. */
const PUBLISH = `set -e; mkdir served package greeting-1.0.dist-info
git init -q -b main source; echo hello > source/README
git -C source add .; git -C source commit -qm first
git clone -q --bare source served/repo.git; git -C served/repo.git update-server-info
echo '{"name":"greeting","version":"1.0.0"}' > package/package.json
echo 'module.exports = "hello from npm"' > package/index.js; tar czf served/greeting.tgz package
echo 'print("hello from pip")' > greeting.py; cd greeting-1.0.dist-info; touch RECORD
printf 'Metadata-Version: 2.1\\nName: greeting\\nVersion: 1.0\\n' > METADATA
printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL; cd ..
python3 -m zipfile -c served/greeting-1.0-py3-none-any.whl greeting.py greeting-1.0.dist-info
rm -r greeting.py greeting-1.0.dist-info`;

describe('a command with the network', () => {
  const large = randomBytes(8 << 20);
  const servers: Server[] = [];
  let stack: Stack;
  let online, offline, opened: string, unlistedPort: number;
  let trespasses = 0;

  async function serve(listener: RequestListener) {
    const server = createServer(listener);
    servers.push(server);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  }

  const origin: RequestListener = (request, response) => {
    const path = request.url!.split('?')[0];
    const version = {
      name: 'greeting',
      version: '1.0.0',
      dist: { tarball: `${opened}/greeting.tgz` },
    };
    const pages = {
      '/hello': 'hello',
      '/large': large,
      '/greeting': JSON.stringify({ name: 'greeting', versions: { '1.0.0': version } }),
      '/simple/greeting/': '<!DOCTYPE html><a href="/greeting-1.0-py3-none-any.whl">wheel</a>',
    };
    if (path === '/echo') request.pipe(response);
    else if (path === '/away')
      response.writeHead(302, { location: `http://127.0.0.1:${unlistedPort}/` }).end();
    else if (path in pages)
      response.writeHead(200, { 'content-type': 'text/html' }).end(pages[path]);
    else
      readFile(join(stack.folders, stack.admin.id, 'files/served', path)).then(
        (content) => response.end(content),
        () => response.writeHead(404).end(),
      );
  };

  const output = async (command: string, scene = online) =>
    (await runTool(scene, 'shell', { command })).text;

  before(async () => {
    const address = `127.0.0.1:${await serve(origin)}`;
    opened = `http://${address}`;
    unlistedPort = await serve((_, response) => response.end());
    servers.at(-1)!.on('connection', () => trespasses++);
    stack = new Stack({ env: { COVEY_ALLOW_ADDRESSES: address } });
    await stack.start();
    online = await newScene(stack, { agent: { network: true, tools: { shell: 'allow' } } });
    offline = await newScene(stack);
    assert.equal(await output(PUBLISH, offline), '[Exit code 0]');
  });

  after(async () => {
    for (const server of servers) {
      server.close();
      server.closeAllConnections();
    }
    await stack.stop();
  });

  it('clones a repository', async () => {
    assert.equal(await output(`git clone -q ${opened}/repo.git && cat repo/README`), 'hello\n');
  });

  it('installs with npm', async (t) => {
    if ((await output('command -v npm')).includes('Exit code')) return t.skip('npm is not in /usr');
    const install = `npm install --silent --no-audit --no-update-notifier --registry ${opened}`;
    const script = `mkdir app && cd app && ${install} greeting && node -p 'require("greeting")'`;
    assert.equal(await output(script), 'hello from npm\n');
  });

  it('installs with pip, for later commands too', async () => {
    const flags = `--disable-pip-version-check --index-url ${opened}/simple`;
    assert.match(await output(`pip install ${flags} greeting`), /Successfully installed/);
    assert.equal(await output('python3 -m greeting', offline), 'hello from pip\n');
  });

  it('moves large bodies both ways, plainly and through a tunnel', async () => {
    const sum = `${createHash('sha256').update(large).digest('hex')}  -\n`;
    for (const curl of ['curl -sS', 'curl -sS --proxytunnel']) {
      const script = `${curl} ${opened}/large | ${curl} --data-binary @- ${opened}/echo | sha256sum`;
      assert.equal(await output(script), sum);
    }
  });

  it('reaches no unlisted address, by number, name, tunnel or redirect', async () => {
    for (const target of [
      `http://127.0.0.1:${unlistedPort}`,
      `--proxytunnel http://127.0.0.1:${unlistedPort}`,
      `--noproxy '' http://localhost:${unlistedPort}`,
      `'http://[::ffff:127.0.0.1]:${unlistedPort}'`,
      `--location ${opened}/away`,
      `${stack.url}/api/health`,
    ])
      assert.match(await output(`curl -sSi ${target}`), /403 The sandbox may reach only/, target);
    assert.equal(trespasses, 0);
  });

  it('has no way around the proxy, and no proxy unless granted', async () => {
    const proxy = await output('printf %s "$http_proxy"');
    assert.equal(await output(`curl -s ${opened}/hello`), 'hello');
    assert.equal(await output(`curl -s --noproxy '*' ${opened}/hello`), '[Exit code 7]');
    assert.equal(await output(`curl -s ${opened}/hello`, offline), '[Exit code 7]');
    assert.equal(await output(`curl -s -x ${proxy} ${opened}/hello`, offline), '[Exit code 7]');
  });
});
