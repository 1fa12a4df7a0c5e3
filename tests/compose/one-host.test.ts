// One installation, from `docker compose up -d` with no .env to a scale-out and a rolling restart.

import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerTo } from '../fakes/scripts.ts';
import { FakeSlack } from '../fakes/slack.ts';
import { open, read } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { addDocument } from '../support/knowledge.ts';
import { runTool } from '../support/tools.ts';
import { underLoad } from './load.ts';
import { ADMIN, docker, exposed, Project, START_MS } from './project.ts';

const MB = 1e6;
const MIB = 2 ** 20;

const serviceOf = (container): string => container.Config.Labels['com.docker.compose.service'];

describe('one host', () => {
  const project = new Project();
  after(() => project.stop());

  const running = async () => (await project.containers()).filter(({ State }) => State.Running);
  const allHealthy = () =>
    eventually(
      async () => (await running()).every(({ State }) => State.Health.Status === 'healthy'),
      'every health check to pass',
      START_MS,
    );

  it('starts with no .env, and logs the set-up link', async () => {
    await project.up();
    await project.reach();
    assert.ok((await project.setUp()).startsWith(`${project.url}/setup#`));
    assert.match((await read(await open(`${project.url}/setup`))).text, /<script/);
    assert.equal((await project.admin.get('/api/health')).warning, null);
    await allHealthy();
  });

  it('has a service image under 150 MB', async (t) => {
    const size = async (name: string) =>
      Number(await docker('image', 'inspect', '-f', '{{.Size}}', `covey-test-${name}`)) / MB;
    for (const name of ['service', 'nginx', 'sandbox'])
      t.diagnostic(`${name}: ${Math.round(await size(name))} MB`);
    assert.ok((await size('service')) < 150);
  });

  it('confines every container, and publishes one port on loopback', async () => {
    const containers = await running();
    assert.equal(containers.length, 9);
    for (const { Id, Name, HostConfig } of containers) {
      const status = await docker('exec', Id, 'cat', '/proc/1/status');
      assert.match(status, /^Uid:\t[1-9].*CapBnd:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2/ms, Name);
      assert.ok(HostConfig.ReadonlyRootfs && HostConfig.LogConfig.Config['max-size'], Name);
      assert.equal(HostConfig.RestartPolicy.Name, 'unless-stopped', Name);
    }
    const published = containers.flatMap((each) =>
      Object.values(each.HostConfig.PortBindings ?? {}),
    );
    assert.deepEqual(published.flat(), [{ HostIp: '127.0.0.1', HostPort: String(project.port) }]);
  });

  it('gives the sandbox no neighbour, and no socket but its own', async () => {
    const [sandbox] = await project.containers('sandbox');
    const networks = Object.keys(sandbox.NetworkSettings.Networks);
    for (const { Containers } of JSON.parse(await docker('network', 'inspect', ...networks)))
      assert.deepEqual(Object.keys(Containers), [sandbox.Id]);
    const sockets = await project.compose('exec -T sandbox find /run /var/lib/covey /tmp -type s');
    assert.equal(sockets, '/run/covey/sandbox/sandbox.sock');
  });

  it('shows each container only the secrets that it needs', async () => {
    project.configure({ COVEY_BACKUP_PASSPHRASE: 'for storage', OPENAI_API_KEY: 'for services' });
    await project.up();
    const files = 'services/master.key sandbox/key postgres/password redis/password'.split(' ');
    const values = await project.compose(
      `run --rm -T -w /run/secrets --entrypoint cat secrets ${files.join(' ')}`,
    );
    const names = ['master', 'sandbox', 'postgres', 'redis', 'backup', 'provider'];
    const secrets = [...values.split('\n'), 'for storage', 'for services'];
    assert.equal(new Set(secrets).size, names.length);

    const seen = {};
    for (const container of await running()) {
      const script = 'shopt -s nullglob; cat /proc/self/environ /run/secrets/*/*';
      const view = await docker('exec', container.Id, 'bash', '-c', script);
      seen[serviceOf(container)] = names.filter((_, i) => view.includes(secrets[i])).join(' ');
    }
    const service = 'master sandbox postgres redis provider';
    assert.deepEqual(seen, {
      ...{ chat: service, connectors: service, scheduler: service, missions: service },
      ...{ nginx: '', sandbox: 'sandbox', postgres: 'postgres', redis: 'redis' },
      storage: names.join(' '),
    });
    const log = await project.compose('logs');
    assert.ok(!secrets.some((secret) => log.includes(secret)));
  });

  describe('within 512 MiB', () => {
    it('starts again on the same data, with its limits', async () => {
      await project.compose('down');
      project.configure({ COMPOSE_FILE: 'docker-compose.yml:tests/compose/small.yml' });
      await project.up();
      await project.ready();
      await Promise.all([project.logIn(ADMIN), project.logIn(ADMIN)]);
      const limits = (await running()).map(({ HostConfig }) => HostConfig.Memory || Infinity);
      assert.equal(limits.reduce((sum, limit) => sum + limit) / MIB, 512);
    });

    it('streams a chat', async () => {
      const { chat } = await newScene(project);
      const listener = await chat.listen();
      const { run_id } = await chat.send('hello');
      await listener.untilText(run_id, answerTo('hello'));
      assert.equal((await chat.reply(run_id)).text, answerTo('hello'));
    });

    it('runs commands in the sandbox, with the usual tools', async () => {
      const scene = await newScene(project);
      const command = `set -e; id -un
        git init -q . && echo kept >note && git add note && git commit -qm first && git log --format=%s
        python -c 'import concurrent.futures as f; print(f.ProcessPoolExecutor(2).submit(pow, 6, 2).result())'
        node -e 'const s = require("http").createServer((_, r) => r.end("served\\n")).listen(8000, "127.0.0.1",
          () => require("child_process").exec("curl -s 127.0.0.1:8000", (_, out) => { process.stdout.write(out); s.close() }))'
        tar czf a.tgz note && zip -q a.zip note && rg -c kept note
        test ! -e /run/secrets`;
      const result = await runTool(scene, 'shell', { command });
      assert.equal(result.text.trim(), 'agent\nfirst\n36\nserved\n1');
      assert.match((await runTool(scene, 'read_file', { path: 'note' })).text, /kept/);
    });

    it('reads a document in the sandbox, and finds it', async () => {
      await addDocument(project.admin, 'note.html', '<p>The <b>heron</b> nests here.</p>');
      const { items } = await project.admin.get('/api/knowledge?q=heron');
      assert.equal(items.length, 1);
    });

    it('answers a Slack webhook', async (t) => {
      const [{ agent }, slack] = await Promise.all([newScene(project), FakeSlack.start()]);
      t.after(() => slack.close());
      slack.space.url = await exposed(slack.space.url);
      const input = { ...slack.input, agent_id: agent.id, allow_senders: ['*'] };
      const connector = await project.admin.create('/api/connectors', input);
      const path = `/api/connectors/${connector.id}`;
      await eventually(async () => (await project.admin.get(path)).status === 'ok');
      await slack.attach(project.url, connector);

      const sender = slack.person();
      await slack.say(slack.dm(sender), sender, 'hello from Slack');
      await eventually(() => slack.shown(slack.dm(sender))[0]?.text.endsWith('hello from Slack'));
      await project.admin.delete(path);
      assert.deepEqual(slack.violations, []);
    });

    it('takes a backup', async () => {
      await project.admin.expect(202, 'POST', '/api/backups');
      const names = async () => (await project.admin.list('/api/backups')).map(({ name }) => name);
      await eventually(async () => /manual/.test((await names()).join()), 'the backup');
    });

    it('has had nothing killed for memory, under load too', async (t) => {
      assert.equal((await underLoad(project, () => sleep(5000))).refused, 0);
      for (const { Name, State, RestartCount } of await project.containers())
        assert.ok(!State.OOMKilled && RestartCount === 0, Name);
      const format = "--format '{{.Name}} {{.MemUsage}}'";
      t.diagnostic(
        await project.shell(`docker stats --no-stream ${format} $(docker compose ps -q)`),
      );
    });
  });

  it('scales chat to three, and loses nothing when one is killed', async (t) => {
    project.configure({ COMPOSE_FILE: 'docker-compose.yml' });
    await project.up('--scale chat=3');
    await allHealthy();
    const copies = await project.containers('chat');
    assert.equal(copies.length, 3);
    const counts = await underLoad(project, () => docker('kill', copies[0].Id));
    t.diagnostic(JSON.stringify(counts));
    assert.ok(counts.repeatedCalls > 0, 'The killed copy should have had work');
    const upstreams = 'exec -T nginx cat /var/lib/covey/scratch/nginx/upstreams.conf';
    assert.equal((await project.compose(upstreams)).match(/chat-\d\.sock/g)?.length, 3);
  });

  it('loses nothing, and refuses nothing, in a rolling restart under load', async (t) => {
    await project.up('--scale chat=3');
    await allHealthy();
    const before = (await running()).map(({ Id }) => Id);
    const counts = await underLoad(project, () => project.shell('deploy/compose/roll'));
    t.diagnostic(JSON.stringify(counts));
    assert.deepEqual({ ...counts, messages: 0 }, { messages: 0, refused: 0, repeatedCalls: 0 });
    const now = await running();
    assert.equal(now.length, before.length);
    const kept = now.filter(({ Id }) => before.includes(Id)).map(serviceOf);
    assert.deepEqual(kept.sort(), ['nginx', 'postgres', 'redis', 'sandbox']);
  });

  it('keeps the old copies if the new ones cannot start', async () => {
    const ids = async () => (await project.containers('chat')).map(({ Id }) => Id);
    const before = await ids();
    project.configure({ COVEY_DB_POOL: 'many' });
    await assert.rejects(project.shell('deploy/compose/roll chat'), /COVEY_DB_POOL must be/);
    assert.deepEqual(await ids(), before);
    project.configure({ COVEY_DB_POOL: '' });
    assert.equal((await (await newScene(project)).chat.ask('still')).text, answerTo('still'));
  });

  it('lets a command with the network reach an address only once it is allowed', async () => {
    const scene = await newScene(project, { agent: { network: true, tools: { shell: 'allow' } } });
    const { baseUrl, key } = scene.model;
    const command = `curl -s -o /dev/null -w '%{http_code}' -H 'Authorization: Bearer ${key}' ${baseUrl}/models`;
    assert.equal((await runTool(scene, 'shell', { command })).text, '403');
    project.configure({ COVEY_ALLOW_ADDRESSES: new URL(baseUrl).host });
    await project.up('--no-deps sandbox');
    await project.ready();
    assert.equal((await runTool(scene, 'shell', { command })).text, '200');
  });

  it('believes a proxy on the host only once it is trusted', async () => {
    async function loggedAddress() {
      await project.nobody
        .with({ 'x-forwarded-for': '203.0.113.7' })
        .logIn(ADMIN.email, ADMIN.password);
      return (await project.admin.get('/api/audit?limit=1')).items[0].address;
    }
    const gateway = await loggedAddress();
    assert.notEqual(gateway, '203.0.113.7');
    project.configure({ COVEY_TRUSTED_PROXIES: '172.16.0.0/12,192.168.0.0/16' });
    await project.up('nginx');
    await project.ready();
    assert.equal(await loggedAddress(), '203.0.113.7');
  });
});
