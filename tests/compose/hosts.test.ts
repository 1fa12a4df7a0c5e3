// Two Compose projects stand for two hosts, which meet only at the first one's published ports.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, before, describe, it } from 'node:test';
import { answerTo } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { open } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { runTool } from '../support/tools.ts';
import { underLoad } from './load.ts';
import { ADMIN, HOST, Project, START_MS } from './project.ts';

describe('two hosts', () => {
  const [first, other] = [new Project(), new Project()];
  before(async () => {
    first.configure({
      COMPOSE_FILE: 'docker-compose.yml:deploy/compose/first-host.yml',
      COVEY_PRIVATE_ADDRESS: HOST,
      COVEY_MAX_RUNS: '16', // so that a few runs are enough to be shared
    });
    await first.start();
    await first.compose(`run --rm -T secrets share >${other.folder}/.env`);
    await other.up();
    await other.reach();
    await other.logIn(ADMIN);
  });
  after(() => other.stop().finally(() => first.stop()));

  it('runs no database or sandbox on the other', async () => {
    const services = (await other.compose('ps --services')).split('\n').sort();
    assert.deepEqual(services, ['chat', 'connectors', 'missions', 'nginx', 'scheduler', 'storage']);
  });

  it('offers the other nothing without a secret', async () => {
    const status = async (path: string) =>
      (await open(`http://${HOST}:8471${path}`, 'POST')).resume().statusCode;
    assert.equal(await status('/api/login'), 404);
    assert.equal(await status(`/sandbox/folders/${randomUUID()}/run`), 401);
    assert.match(await first.compose('exec -T redis redis-cli ping || true'), /NOAUTH/);
    const psql = `exec -T postgres /usr/lib/postgresql/15/bin/psql -w -h ${HOST} -U covey`;
    await assert.rejects(first.compose(psql), /no password supplied/);
  });

  it('shows on one host what is said on the other', async () => {
    const { chat } = await newScene(first);
    const listener = await new Chat(other.admin, chat.id).listen();
    await listener.untilText((await chat.send('across')).run_id, answerTo('across'));
  });

  it('gives both the same files', async () => {
    const scene = await newScene(first);
    await other.compose('stop chat');
    await runTool(scene, 'shell', { command: 'echo from the first >note' });
    await other.compose('start chat');
    await first.compose('stop chat');
    const chat = new Chat(other.admin, scene.chat.id);
    await eventually(() => chat.get(), 'the other chat service', START_MS);
    const result = await runTool({ ...scene, chat }, 'shell', { command: 'cat note' });
    assert.equal(result.text.trim(), 'from the first');
    await first.compose('start chat');
    await eventually(() => scene.chat.get(), 'the first chat service', START_MS);
  });

  it('loses nothing when the other host dies', async (t) => {
    const counts = await underLoad(first, () => other.compose('kill'));
    t.diagnostic(JSON.stringify(counts));
    assert.ok(counts.repeatedCalls > 0, 'The other host should have had work');
    assert.equal(counts.refused, 0);
  });
});
