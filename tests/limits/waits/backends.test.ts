// How soon a backend that is away is noticed, and tried again.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { after, describe } from 'node:test';
import { Host } from '../../support/backends.ts';
import { Chat } from '../../support/chat.ts';
import { eventually } from '../../support/eventually.ts';
import { newScene, unique } from '../../support/fixtures.ts';
import { startTools } from '../../support/tools.ts';
import { MINUTE, now, SIDE_BY_SIDE, sleep, toolSays, until, useWaits } from './waiting.ts';

/** The network between Covey and a port of the test's own. */
async function newWire(port: number) {
  const sockets = new Set<Socket>();
  const wire = { address: '', tries: 0, isCut: false, isSilent: false, silence, cut };
  const server = createServer((near) => {
    wire.tries++;
    if (wire.isCut) return near.resetAndDestroy();
    const far = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.unref());
      from.on('data', (bytes) => to.write(bytes)).on('error', () => {});
      from.on('close', () => (sockets.delete(from), to.end()));
      if (wire.isSilent) from.pause();
    }
  }).unref();
  function silence(isSilent: boolean) {
    wire.isSilent = isSilent;
    for (const socket of sockets) socket[isSilent ? 'pause' : 'resume']();
  }
  function cut() {
    wire.isCut = true;
    for (const socket of sockets) socket.destroy();
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  wire.address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return wire;
}

describe('a wait for a backend', SIDE_BY_SIDE, () => {
  const { stack, inTurn, trial } = useWaits();
  const [remote, ssh] = [new Host(), new Host()];
  after(() => Promise.all([remote.stop(), ssh.stop()]));

  const add = (fields: object) =>
    stack.admin.create('/api/backends', { name: unique('b'), ...fields });
  const newProject = async (backend_id: string) =>
    (await stack.admin.create('/api/projects', { name: 'a', backend_id })).id;
  const works = async (project: string) =>
    (await stack.admin.request('GET', `/api/folders/${project}/files`)).status === 200;

  let serving: ReturnType<Host['serve']> | undefined;
  async function overWire() {
    const fields = await (serving ??= remote.serve());
    const wire = await newWire(Number(fields.url.split(':')[1]));
    const project = await newProject((await add({ ...fields, url: wire.address })).id);
    assert.ok(await works(project));
    return { wire, project };
  }

  async function commandThroughSilence(seconds: number) {
    const { wire, chat, runId } = await inTurn(async () => {
      const [{ wire, project }, scene] = [await overWire(), await newScene(stack)];
      const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project });
      const command = 'touch begun; sleep 45; echo finished';
      const runId = await startTools({ ...scene, chat }, ['shell', { command }]);
      await eventually(() => stack.admin.get(`/api/folders/${project}/file?path=begun`));
      return { wire, chat, runId };
    });
    wire.silence(true);
    void sleep(seconds).then(() => wire.silence(false));
    const began = now();
    await toolSays(chat, runId, /finished/).catch(({ message }) => {
      throw new Error(`After ${Math.round(now() - began)} s: ${message}`);
    });
  }

  trial(
    'a host that goes silent',
    MINUTE,
    () => commandThroughSilence(4),
    () => assert.rejects(commandThroughSilence(150), /After ([5-9]|1\d|2[0-4]) s: .*not answering/),
  );

  trial('the tries at a host that is down', MINUTE, async () => {
    const { wire, project } = await inTurn(overWire);
    wire.cut();
    assert.ok(!(await works(project)));
    wire.tries = 0;
    for (const end = now() + 20; now() < end; await sleep(0.2)) assert.ok(!(await works(project)));
    assert.ok(wire.tries >= 6 && wire.tries <= 12, `It tried ${wire.tries} times in 20 s`);
    wire.isCut = false;
    await eventually(() => works(project));
  });

  trial('the pause after a refused login', MINUTE, async () => {
    const { backend, project } = await inTurn(async () => {
      const backend = await add(await ssh.serveSsh());
      ssh.authorize(backend);
      return { backend, project: await newProject(backend.id) };
    });
    ssh.authorize({ settings: { authorized_key: '' } });
    const began = now();
    assert.ok(!(await works(project)));
    ssh.authorize(backend);
    await until(() => works(project));
    assert.ok(now() - began > 29 && now() - began < 45, `It tried after ${now() - began} s`);
  });
});
