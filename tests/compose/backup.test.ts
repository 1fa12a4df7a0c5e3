// An archive goes from `make run` into an empty Compose installation, and from there into another.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, Person } from '../support/fixtures.ts';
import { Stack, useStack } from '../support/stack.ts';
import { runTool } from '../support/tools.ts';
import { Project, START_MS } from './project.ts';

const PASSPHRASE = { COVEY_BACKUP_PASSPHRASE: 'a passphrase for the journey' };

describe('a backup', () => {
  const origin = useStack();
  const project = new Project();
  after(() => project.stop());
  let scene: Awaited<ReturnType<typeof newScene>>;
  let lines = '';

  /** Logs in as the first admin did, and goes on in their chat: with its provider's key and files. */
  async function addLine(stack: Stack, line: string) {
    const { email, password } = origin.admin;
    const logIn = () => Person.logIn(stack.nobody, email, password);
    const person = await eventually(logIn, 'a login', START_MS);
    await stack.ready();
    const chat = new Chat(person, scene.chat.id);
    const before = await chat.texts();
    assert.equal(before.filter((text) => text === 'Done.').length, lines.split('\n').length - 1);
    const result = await runTool({ ...scene, chat }, 'shell', {
      command: `echo ${line} >>log; cat log`,
    });
    lines += `${line}\n`;
    assert.equal(result.text.trim(), lines.trim());
  }

  it('moves from `make run` into an empty Compose installation', async () => {
    const model = await project.fakeModel();
    scene = { ...(await newScene(origin, { provider: model.endpoint })), model };
    await addLine(origin, 'launcher');
    await origin.operate(['backup', join(project.folder, 'in.covey')], PASSPHRASE);

    project.configure(PASSPHRASE);
    await project.up();
    await project.reach();
    await project.compose('run --rm -T storage covey restore --yes - <in.covey');
    await addLine(project, 'compose');
  });

  it('leaves nothing of the data it replaced, once told to forget it', async () => {
    const stores = async () =>
      (await project.compose('exec -T sandbox ls /var/lib/covey/folders')).split('\n');
    assert.equal((await stores()).length, 2);
    await project.compose('run --rm -T storage covey restore --forget --yes');
    assert.equal((await stores()).length, 1);
  });

  it('passes the doctor', async () => {
    const report = await project.compose('run --rm -T storage covey doctor');
    assert.match(report, /^ok +sandbox/m);
    assert.doesNotMatch(report, /^(skipped|warning +(?! |disk))/m);
  });

  it('still works after the master key is rotated in a container', async () => {
    assert.match(await project.compose('run --rm -T storage covey rotate-key'), /is changed/);
    await addLine(project, 'rotated');
  });

  it('is made with the services stopped, and restored before they first start', async () => {
    await project.compose('down');
    await project.compose('run --rm -T storage covey backup - >out.covey');
    await project.compose('down --volumes');
    await project.compose('run --rm -T storage covey restore --yes - <out.covey');
    await project.up();
    await addLine(project, 'again');
  });

  it('goes to a folder of the host, from which a new server opens it with the key', async () => {
    await project.shell('install --directory --mode=777 elsewhere');
    project.configure({ COVEY_BACKUPS: './elsewhere', COVEY_BACKUP_PASSPHRASE: '' });
    await project.up();
    const { email, password } = origin.admin;
    await eventually(() => project.logIn({ email, password }), 'a login', START_MS);
    await project.admin.expect(202, 'POST', '/api/backups');
    const name = await eventually(() => project.shell('cd elsewhere; ls *-manual.backup'));
    const key = await project.compose('exec -T storage cat /run/secrets/services/master.key');

    await project.compose('down --volumes');
    const passphrase = `-e COVEY_BACKUP_PASSPHRASE=${key}`;
    await project.compose(`run --rm -T ${passphrase} storage covey restore --yes ${name}`);
    project.configure(PASSPHRASE);
    await project.up();
    await addLine(project, 'elsewhere');
  });

  it('moves from Compose into an empty `make run`', async (t) => {
    await project.compose('run --rm -T storage covey backup - >out.covey');
    const target = await new Stack({ admin: false, firstStart: true }).start();
    t.after(() => target.stop());
    await target.operate(['restore', '--yes', join(project.folder, 'out.covey')], PASSPHRASE);
    await addLine(target, 'home');
  });
});
