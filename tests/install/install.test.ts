// The last commit, cloned, built and installed in both ways. The clone is gone before either runs.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { eventually } from '../support/eventually.ts';
import { cleanEnv, freePort, ROOT, run } from '../support/launcher.ts';
import { LARGE_OUTPUT, startMachine, type Shell } from './machine.ts';

const ADMIN = 'COVEY_ADMIN_EMAIL=admin@example.com\nCOVEY_ADMIN_PASSWORD="a $password # of mine"';
const LEFTOVERS = "find /proc -maxdepth 1 -user covey; find /usr /lib/ -iname '*covey*'";
const PATIENCE_MS = 120_000;

const scratch = fs.mkdtempSync(join(tmpdir(), 'covey-install-'));
const prefix = join(scratch, 'my prefix');
const deb = join(scratch, 'covey.deb');
const checkout = join(scratch, 'checkout.tar');

async function logIn(sh: Shell, url: string) {
  await sh(`echo 'a $password # of mine' | covey login --url ${url} --email admin@example.com`);
}

async function addAgent(sh: Shell) {
  await sh('covey providers create --kind scripted --name Demo');
  await sh('covey agents create --name Wren --provider Demo --model scripted --tools shell=allow');
}

/** The scripted provider answers this word with a real call of the shell. */
async function runCommand(sh: Shell) {
  const { status, text, tools } = JSON.parse(await sh('covey run command --agent Wren --json'));
  assert.equal(status, 'completed');
  assert.ok(text);
  assert.deepEqual(
    [tools[0].name, tools[0].is_error, tools[0].details.exit_code],
    ['shell', false, 0],
    tools[0].result,
  );
}

describe('an installed Covey', () => {
  before(async () => {
    fs.chmodSync(scratch, 0o711);
    const clone = join(scratch, 'clone');
    await run('git', ['clone', '--quiet', pathToFileURL(ROOT).href, clone]);
    const env = { ...process.env, MAKEFLAGS: '', SUDO_USER: '', DESTDIR: '' };
    await run('make', ['install', 'deb', `PREFIX=${prefix}`], { cwd: clone, env, ...LARGE_OUTPUT });
    const built = fs.readdirSync(join(clone, 'build')).find((name) => name.endsWith('.deb'))!;
    fs.renameSync(join(clone, 'build', built), deb);
    const unneeded = ['.git', 'node_modules', 'obj', '*.a'].map((name) => `--exclude=${name}`);
    await run('tar', ['-cf', checkout, ...unneeded, '-C', clone, '.']);
    fs.rmSync(clone, { recursive: true });
  });
  after(() => fs.rmSync(scratch, { recursive: true }));

  it('from `make install`, holds a chat and runs a command', async (t) => {
    const port = await freePort();
    const settings = `${ADMIN}\nCOVEY_PORT=${port}\nCOVEY_HOME=${scratch}/home\n`;
    fs.appendFileSync(join(prefix, 'etc/default/covey'), settings);
    const env = {
      ...cleanEnv(),
      PATH: `${prefix}/bin:${process.env.PATH}`,
      XDG_CONFIG_HOME: scratch,
    };
    const sh: Shell = async (script) => (await run('bash', ['-ec', script], { env })).stdout;

    const server = spawn('setpriv', ['--pdeathsig', 'TERM', 'covey-server'], { env });
    const ended = once(server, 'exit');
    t.after(() => (server.kill(), ended));
    let output = '';
    for (const stream of [server.stdout, server.stderr])
      stream.on('data', (text) => (output += text));
    await eventually(
      () => output.includes('Ctrl-C') || server.exitCode !== null,
      'a start',
      PATIENCE_MS,
    );
    assert.match(output, /Covey is running/);

    assert.match(await sh(`curl --fail --noproxy '*' http://127.0.0.1:${port}/`), /<script/);
    await logIn(sh, `127.0.0.1:${port}`);
    await addAgent(sh);
    await runCommand(sh);
    assert.match(await sh('covey reset-link admin@example.com'), new RegExp(`:${port}/`));
  });

  describe('from the package, under systemd', () => {
    let machine: Awaited<ReturnType<typeof startMachine>>;
    const sh: Shell = (script) => machine.sh(script);
    const set = (lines: string) => sh(`cat >>/etc/default/covey <<'END'\n${lines}\nEND`);
    const install = (flags = '') =>
      sh(`apt-get install --yes --no-install-recommends ${flags} /root/covey.deb`);
    const journal = () => sh('journalctl --sync; journalctl --unit covey --output cat');

    before(
      async () => (machine = await startMachine(fs.mkdtempSync(join(scratch, 'machine-')), deb)),
    );
    after(() => machine.stop());

    it('passes lintian', async () => {
      await run('lintian', ['--allow-root', '--fail-on', 'error,warning', deb]);
    });

    it('starts as it is installed, and logs the set-up link', async () => {
      await install();
      assert.match(await journal(), /one-time link: http:\/\/127.0.0.1:8470\/setup#/);
      assert.equal(await sh('systemctl is-enabled covey'), 'enabled');
      assert.equal(await sh('systemd-analyze verify --man=no covey.service 2>&1'), '');
      assert.equal(
        await sh('stat --format="%U:%G %a" /etc/default/covey /var/lib/covey'),
        'root:covey 640\ncovey:covey 700',
      );
    });

    it('holds a chat and runs a command', async () => {
      await set(ADMIN);
      await sh('systemctl restart covey');
      await logIn(sh, '127.0.0.1:8470');
      await addAgent(sh);
      await runCommand(sh);
    });

    it("finds the installation for root's commands, running or stopped, and for no one else's", async () => {
      await set('COVEY_BACKUP_PASSPHRASE=from the settings file');
      assert.match(await sh('covey backup /root/running.tar 2>&1'), /It is encrypted/);
      await sh('systemctl stop covey');
      assert.match(await sh('covey backup /root/stopped.tar 2>&1'), /It is encrypted/);
      assert.equal(await sh('find /var/lib/covey ! -user covey'), '');
      await assert.rejects(
        sh('setpriv --reuid nobody --regid nogroup --clear-groups covey backup'),
        /with sudo/,
      );
      await sh('systemctl start covey; covey restore --yes /root/running.tar');
      await eventually(() => runCommand(sh).then(() => true), 'a command', PATIENCE_MS);
    });

    it('does not loop on a bad setting', async () => {
      await set('COVEY_DB_POOL=many');
      await assert.rejects(sh('systemctl restart covey'));
      assert.match(await journal(), /COVEY_DB_POOL must be/);
      assert.equal(await sh('systemctl show covey --property SubState --value'), 'failed');
      await sh('sed --in-place /COVEY_DB_POOL/d /etc/default/covey');
    });

    it("names the port that the system's nginx holds", async () => {
      await set('COVEY_DOMAIN=covey.test\nCOVEY_ACME_URL=https://127.0.0.1:14000/dir');
      await assert.rejects(sh('systemctl restart covey'));
      assert.match(await journal(), /Port 80 is already in use/);
      await sh('systemctl stop covey; systemctl disable --now nginx postgresql redis-server');
    });

    it('serves HTTPS on ports 80 and 443, and still runs commands', async () => {
      await sh(`
        mkdir /srv/pebble; cd /srv/pebble
        openssl req -x509 -noenc -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 -out cert -keyout key
        echo '{"pebble": {"listenAddress": "127.0.0.1:14000", "managementListenAddress": "127.0.0.1:15000",
          "certificate": "cert", "privateKey": "key", "httpPort": 80}}' >config
        echo '127.0.0.1 covey.test' >>/etc/hosts
        systemd-run --same-dir -E PEBBLE_VA_NOSLEEP=1 -E PEBBLE_WFE_NONCEREJECT=0 pebble -config config
        curl --retry 30 --retry-connrefused --cacert cert https://127.0.0.1:15000/roots/0 \\
          --output /usr/local/share/ca-certificates/pebble.crt
        update-ca-certificates`);
      await set('COVEY_ACME_CA=/srv/pebble/cert');
      await sh('systemctl restart covey');
      await eventually(
        () => sh('curl --fail https://covey.test/api/health'),
        'a certificate',
        PATIENCE_MS,
      );
      assert.equal(
        await sh("curl --write-out '%{redirect_url}' -o /dev/null 'http://[::1]/a'"),
        'https://covey.test/a',
      );
      await logIn(sh, 'covey.test');
      await runCommand(sh);
    });

    it('gets over a killed nginx, whose workers still hold those ports', async () => {
      const master = () => sh('cat /var/lib/covey/run/nginx/prefix/nginx.pid');
      const killed = await master();
      await sh(`kill -KILL ${killed}`);
      await eventually(async () => (await master()) !== killed, 'another nginx');
      await sh('curl --fail https://covey.test/api/health');
    });

    it('keeps settings and data through an upgrade, a removal and a new installation', async () => {
      const pid = () => sh('systemctl show covey --property MainPID --value');
      const before = await pid();
      await install('--reinstall');
      assert.notEqual(await pid(), before);

      await sh('apt-get remove --yes covey');
      assert.equal(await sh(LEFTOVERS), '');
      await install();
      await runCommand(sh);

      await sh('apt-get purge --yes covey; test -s /var/lib/covey/master.key');
      assert.equal(await sh("find /etc -name '*covey*'"), '');
    });

    it('gives way to `sudo make install`, which takes up the same data', async () => {
      machine.copyIn(checkout);
      const make = (goal: string) =>
        sh(
          `mkdir /root/covey; cd /root/covey; tar -xf ../checkout.tar; SUDO_USER=ada make ${goal}; rm -r /root/covey`,
        );
      assert.match(await make('install'), /systemctl enable --now covey/);
      await sh('systemctl enable --now covey');
      await logIn(sh, '127.0.0.1:8470');
      await runCommand(sh);

      assert.match(await make('install'), /It was restarted/);
      await runCommand(sh);
      await make('uninstall');
      assert.equal(await sh(LEFTOVERS), '');
    });
  });
});
