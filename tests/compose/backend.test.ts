// A container backend on the tests' real engine. Covey itself runs outside it, and takes it for a
// remote one: a relay at the bridge's address asks for a client's certificate, as dockerd would.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { createServer } from 'node:tls';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { freePort } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { selfSigned } from '../support/tls.ts';
import { runTool } from '../support/tools.ts';
import { docker, HOST } from './project.ts';

describe('a container backend', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_FILE_MB: '3' } });
  const image = `${process.env.IMAGE_PREFIX}-backend`;
  let backend, name: string, scene, fields;

  const change = (settings) => stack.admin.patch(`/api/backends/${backend.id}`, settings);
  const problem = async () =>
    (await stack.admin.expect(200, 'POST', `/api/backends/${backend.id}/check`)).problem;
  const shell = async (command: string) => (await runTool(scene, 'shell', { command })).text;
  const inspect = async () => JSON.parse(await docker('inspect', '--type=container', name))[0];

  async function identity(who: string) {
    mkdirSync(join(stack.home, who));
    const { cert, key } = await selfSigned(join(stack.home, who), HOST);
    return { cert: readFileSync(cert, 'utf8'), key: readFileSync(key, 'utf8') };
  }

  before(async () => {
    const [server, client] = [await identity('server'), await identity('client')];
    const host = await docker('context', 'inspect', '--format={{.Endpoints.docker.Host}}');
    const socket = (process.env.DOCKER_HOST ?? host).replace('unix://', '');
    const relay = createServer({ ...server, ca: client.cert, requestCert: true }, (near) => {
      const far = connect(socket);
      near.unref().pipe(far.unref()).pipe(near);
      near.on('error', () => {}).on('close', () => far.destroy());
      far.on('error', () => near.destroy());
    }).unref();
    await once(relay.listen(0, HOST), 'listening');

    fields = {
      url: `tcp://${HOST}:${(relay.address() as AddressInfo).port}`,
      authority: server.cert,
      certificate: client.cert,
      private_key: client.key,
      port: await freePort(),
      image,
    };
    backend = await stack.admin.create('/api/backends', {
      name: 'Box',
      kind: 'container',
      ...fields,
    });
    name = `covey-backend-${backend.id}`;
  });
  after(async () => {
    await docker('rm', '--force', name);
    await docker('volume', 'rm', '--force', name);
  });

  it('names a wrong authority and a missing image', async () => {
    await change({ authority: fields.certificate });
    assert.match(await problem(), /engine cannot be reached: SSL certificate problem/);
    await change({ authority: fields.authority, image: 'covey-test-none' });
    assert.match(await problem(), /no image named covey-test-none/);
    await change({ image });
  });

  it("runs a project's commands there, confined, and within this Covey's limits", async () => {
    assert.equal(await problem(), null);
    const project = await stack.admin.create('/api/projects', {
      name: 'P',
      backend_id: backend.id,
    });
    scene = { ...(await newScene(stack)), project };
    scene.chat = await Chat.create(stack.admin, scene.agent.id, { project_id: project.id });
    assert.match(await shell('head -c 4M /dev/zero >large; wc -c <large'), /3145728/);
    assert.match(
      await shell(`echo kept >note; exec 3<>/dev/tcp/${HOST}/${fields.port}`),
      /unreach/,
    );

    const path = `/var/lib/covey/folders/folders/${backend.id}/${project.id}/files/note`;
    assert.equal(await docker('exec', name, 'cat', path), 'kept');
    const { Config, HostConfig, Mounts } = await inspect();
    assert.doesNotMatch(JSON.stringify(Config), /_KEY=|PRIVATE KEY/);
    assert.deepEqual(
      [Config.User, HostConfig.Privileged, HostConfig.CapDrop, HostConfig.ReadonlyRootfs],
      ['8470:8470', false, ['ALL'], true],
    );
    assert.deepEqual(
      Mounts.map(({ Name }) => Name),
      [name],
    );
  });

  it('is started again, or replaced when its settings change, with its files', async () => {
    const { Id } = await inspect();
    await docker('kill', name);
    await eventually(async () => /kept/.test(await shell('cat note')));
    assert.equal((await inspect()).Id, Id);

    await change({ port: await freePort() });
    assert.equal(await problem(), null);
    assert.notEqual((await inspect()).Id, Id);
    await eventually(async () => /kept/.test(await shell('cat note')));
  });

  it('goes with its backend', async () => {
    await stack.admin.delete(`/api/projects/${scene.project.id}`);
    await stack.admin.delete(`/api/backends/${backend.id}`);
    await assert.rejects(inspect(), /No such/i);
  });
});
