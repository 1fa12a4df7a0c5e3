// A folder's files as people work with them, and undoing a turn's edits.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { callTools, type ToolUse } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { startTools, toolResults, viaUseTool } from '../support/tools.ts';

const shell = (command: string): ToolUse => ['shell', { command }];
const write = (path: string, content: string): ToolUse => ['write_file', { path, content }];

describe('the workspace', () => {
  const stack = useStack();
  let scene: Awaited<ReturnType<typeof newScene>>;
  before(async () => (scene = await newScene(stack)));

  async function newProject() {
    const { admin } = stack;
    const { id } = await admin.create('/api/projects', { name: unique('project') });
    const url = `/api/folders/${id}`;
    const onDisk = (path: string) => join(stack.home, 'folders', stack.store, id, 'files', path);
    const newChat = () => Chat.create(admin, scene.agent.id, { project_id: id });
    const chat = await newChat();
    return {
      ...{ id, url, onDisk, chat, newChat },
      has: (path: string) => existsSync(onDisk(path)),
      text: (path: string) => readFileSync(onDisk(path), 'latin1'),
      open: (path: string) => admin.get(`${url}/file?path=${path}`),
      post: (status: number, verb: string, body: object) =>
        admin.expect(status, 'POST', `${url}/${verb}`, body),
      put: (name: string, bytes: string) =>
        admin.create(`${url}/upload?name=${name}&replace=true`, Buffer.from(bytes, 'latin1')),
      async turn(...calls: ToolUse[]) {
        const run = await startTools({ ...scene, chat }, ...calls);
        await chat.ended(run);
        return run;
      },
    };
  }

  const listed = async (run: string) =>
    (await stack.admin.get(`/api/runs/${run}/edits`)).items.map(({ path, status, problem }) =>
      [path, status, problem].join(' ').trim(),
    );
  const move = (status: number, run: string, verb: string, body = {}) =>
    stack.admin.expect(status, 'POST', `/api/runs/${run}/${verb}`, body);

  it('saves a file in its own style, and only over the version that was read', async () => {
    const { put, open, post, text } = await newProject();
    const cases = [
      ['\xEF\xBB\xBFa\r\nb\r\n', 'a\nb\n', '\xEF\xBB\xBFa\r\nb\r\nc\r\n'],
      ['a\r\nb\r\nmixed\n', 'a\r\nb\r\nmixed\n', 'a\r\nb\r\nmixed\nc\n'],
    ];
    for (const [bytes, shown, after] of cases) {
      await put('a', bytes);
      const { version, ...file } = await open('a');
      assert.equal(file.text, shown);
      await post(200, 'file', { path: 'a', text: `${shown}c\n`, version });
      assert.match((await post(409, 'file', { path: 'a', text: 'x', version })).detail, /changed/);
      await post(409, 'file', { path: 'a', text: 'x' });
      assert.equal(text('a'), after);
    }

    const { version } = await open('a');
    const save = (text: string) => post(200, 'file', { path: 'a', text, version });
    const saves = await Promise.allSettled(['1', '2', '3', '4'].map(save));
    assert.equal(saves.filter(({ status }) => status === 'fulfilled').length, 1);

    for (const [bytes, problem] of [
      ['caf\xE9', 'not_text'],
      ['a\0b', 'not_text'],
      ['x'.repeat(2 ** 21 + 1), 'too_large'],
    ]) {
      await put('a', bytes);
      const file = await open('a');
      assert.deepEqual([file.problem, file.text, file.version], [problem, null, null]);
      await post(409, 'file', { path: 'a', text: '', version });
      assert.ok(text('a') === bytes);
    }
  });

  it('lists, finds, moves, downloads and deletes, and stays in the folder', async () => {
    const { admin } = stack;
    const { url, put, post, turn, has } = await newProject();
    await turn(shell('mkdir d; echo "a.c (X" > d/z; echo "abc" > b; ln -s d l; ln -s /history h'));
    await put('p.html', '<script>a.c</script>\r\n');
    await admin.refused(409, 'POST', `${url}/upload?name=b`, Buffer.from('other'));
    const pages = await admin.pages(`${url}/files`, 3);
    assert.deepEqual(
      pages.map((page) => page.map(({ name, kind }) => `${name} ${kind}`)),
      [
        ['b file', 'd folder', 'h link'],
        ['l link', 'p.html file'],
      ],
    );

    const find = async (query: string) =>
      (await admin.get(`${url}/search?${query}`)).items.map(Object.values).map(String);
    assert.deepEqual(await find('q=A.c'), ['d/z,1,a.c (X', 'p.html,1,<script>a.c</script>']);
    assert.deepEqual(await find('q=a.c&regex=true&glob=b'), ['b,1,abc']);
    assert.deepEqual(await find('q=(x&match_case=true'), []);
    assert.match(await admin.refused(422, 'GET', `${url}/search?q=(&regex=true`), /unclosed/);

    const { headers, text } = await admin.request('GET', `${url}/download?path=p.html`);
    assert.equal(text, '<script>a.c</script>\r\n');
    assert.equal(headers['content-type'], 'application/octet-stream');
    assert.match(headers['content-disposition']!, /^attachment/);

    for (const path of ['../history/x', '/history/x', 'h/x']) {
      await post(422, 'file', { path, text: '' });
      await post(422, 'move', { path: 'b', to: path });
    }
    await post(422, 'remove', { path: 'h/index' });
    await post(422, 'remove', { path: '.' });
    await post(409, 'move', { path: 'b', to: 'd/z' });
    await post(422, 'move', { path: 'd', to: 'd/e/f' });
    await post(204, 'remove', { path: 'l' });
    await post(204, 'mkdir', { path: 'x/y' });
    await post(204, 'move', { path: 'd', to: 'x/y/d' });
    assert.ok(has('x/y/d/z'));
    await post(204, 'remove', { path: 'x' });
    assert.equal((await post(404, 'remove', { path: 'x' })).detail, 'x does not exist.');
  });

  it('answers more waiting requests than it has threads, and others meanwhile', async () => {
    const { id, url, put, onDisk } = await newProject();
    await put('a', 'A');
    const holder = spawn('flock', [onDisk('../history'), 'cat']);
    holder.stdin.write('held');
    await once(holder.stdout, 'data');
    const removals = range(30).map((i) =>
      stack.admin.refused(404, 'POST', `${url}/remove`, { path: `${i}` }),
    );
    await eventually(() => commandProcesses(stack, 'bwrap').length >= 8, 'requests to wait');
    assert.deepEqual(await stack.admin.list(`/api/terminals?project_id=${id}`), []);
    holder.stdin.end();
    await Promise.all(removals);
  });

  it("undoes and redoes all of a turn's edits, those of commands too", async () => {
    const { turn, text, has, onDisk, chat } = await newProject();
    await turn(shell('git init -q repo; for f in a b c repo/d; do echo old > $f; done'));
    const run = await turn(
      write('new/deep/e', 'first\n'),
      shell('echo new > a; mv b moved; chmod +x c; rm repo/d; echo more >> new/deep/e; echo > t'),
      ['edit_file', { path: 'a', old_text: 'new', new_text: 'newer' }],
      shell('rm t; ls /history'),
    );
    assert.match((await toolResults(chat, run))[3].text, /No such file/);
    assert.deepEqual(await listed(run), [
      ...['a changed', 'b deleted', 'c changed', 'moved added'],
      ...['new/deep/e added', 'repo/d deleted'],
    ]);
    const diff = await stack.admin.request('GET', `/api/runs/${run}/diff?path=a`);
    assert.equal(diff.text, '--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+newer\n');

    await move(200, run, 'undo');
    assert.deepEqual(['a', 'b', 'repo/d'].map(text), ['old\n', 'old\n', 'old\n']);
    assert.ok(!has('new') && !has('moved') && !(statSync(onDisk('c')).mode & 0o100));
    const [latest] = await stack.admin.list(`${chat.path}/edits`);
    assert.deepEqual([latest.run_id, latest.files, latest.undone], [run, 6, true]);

    await move(200, run, 'redo');
    assert.deepEqual(['a', 'moved', 'new/deep/e'].map(text), ['newer\n', 'old\n', 'first\nmore\n']);
    assert.ok(!has('b') && statSync(onDisk('c')).mode & 0o100);
  });

  it('never undoes a later change, or what it has no copy of', async () => {
    const { turn, put, text, has } = await newProject();
    const run = await turn(write('a', 'A'), write('b', 'B'));
    await put('b', 'mine');
    assert.match((await move(409, run, 'undo')).detail, /other changes to b\.$/);
    assert.ok(has('a'));
    assert.deepEqual(await move(200, run, 'undo', { partly: true }), { left: ['b'] });
    assert.ok(!has('a') && text('b') === 'mine');
    await put('a', 'mine too');
    assert.match((await move(409, run, 'redo')).detail, /other changes to a, b\.$/);

    await turn(shell('echo secret > .gitignore; echo s > secret; head -c 5M /dev/zero > big'));
    const second = await turn(shell('rm .gitignore; gzip big'));
    assert.deepEqual(await listed(second), [
      '.gitignore deleted',
      'big deleted no_copy',
      'big.gz added',
    ]);
    assert.match((await move(409, second, 'undo')).detail, /no copy of big\.$/);

    const many = await turn(shell('seq 2001 | xargs touch'));
    assert.match((await move(409, many, 'undo')).detail, /not all/);
  });

  it('records a command in a terminal, and admits to what it left running', async () => {
    const { turn, put, text, has } = await newProject();
    await put('old', 'A');
    const run = await turn(write('new', 'A'), viaUseTool('terminal_run', { command: 'rm old' }));
    await move(200, run, 'undo');
    assert.deepEqual([text('old'), has('new')], ['A', false]);

    for (const call of [
      viaUseTool('terminal_run', { command: 'read', wait_seconds: 0 }),
      viaUseTool('terminal_create', { command: 'true' }),
      ['shell', { command: 'true', background: true }] as ToolUse,
    ]) {
      const unsure = await turn(write('new', unique('text')), call);
      assert.match((await move(409, unsure, 'undo')).detail, /not all/);
    }
  });

  it('does not take a turn for whole whose last look was cut off', async () => {
    const { chat, has } = await newProject();
    // ripgrep waits for the pipe, as it would for a very large folder.
    const run = await startTools({ ...scene, chat }, write('a', 'A'), shell('mkfifo .ignore'));
    const looks = () => has('.ignore') && commandProcesses(stack, 'rg')[0];
    process.kill((await eventually(looks, 'the look after the command')).parent, 'SIGKILL');
    await chat.ended(run);
    assert.equal((await stack.admin.get(`/api/runs/${run}/edits`)).complete, false);
  });

  it("keeps others' changes out of a running command's, and records a stopped one", async () => {
    const { newChat, chat, put, has, text } = await newProject();
    const other = await newChat();
    scene.model.next(callTools(shell('echo > own; sleep 60')));
    const { run_id: run } = await chat.send('Go');
    await eventually(() => has('own'), 'the command to begin');
    await put('saved', 'by a person');
    const calls = [write('written', 'W'), shell('echo > unsure')];
    const second = await startTools({ ...scene, chat: other }, ...calls);
    await other.ended(second);
    assert.deepEqual(await listed(second), ['unsure added shared', 'written added']);

    await chat.cancel(run);
    await eventually(async () => (await stack.admin.list(`${chat.path}/edits`))[0], 'its edits');
    assert.deepEqual(await listed(run), ['own added', 'unsure added shared']);
    await move(409, run, 'undo');
    await move(200, run, 'undo', { partly: true });
    assert.deepEqual([has('own'), has('unsure'), text('saved')], [false, true, 'by a person']);
  });

  it("follows a project's rights, and tells only those who have them of changes", async () => {
    const { id, url, turn, chat } = await newProject();
    const [reader, stranger] = [await newPerson(stack), await newPerson(stack)];
    await share(stack.admin, { project_id: id }, reader, 'view');
    const hears = await Listener.start(reader, '/api/events');
    const deaf = await Listener.start(stranger, '/api/events');
    const edits = `/api/runs/${await turn(write('a', 'A'))}`;
    await hears.until('folder');
    await stranger.expect(204, 'POST', `/api/folders/${stranger.id}/mkdir`, { path: 'own' });
    await deaf.until('folder');
    assert.deepEqual([hears.of('folder'), deaf.of('folder')], [[{ id }], [{ id: stranger.id }]]);

    await reader.get(`${url}/file?path=a`);
    await reader.refused(403, 'POST', `${url}/remove`, { path: 'a' });
    await reader.refused(404, 'GET', `${edits}/edits`);
    await share(stack.admin, { chat_id: chat.id }, reader, 'view');
    await reader.get(`${edits}/edits`);
    await reader.refused(403, 'POST', `${edits}/undo`, {});
    await stranger.refused(404, 'GET', `${edits}/diff?path=a`);
    await stranger.refused(404, 'GET', `${chat.path}/edits`);
    await stack.admin.refused(404, 'GET', `/api/folders/${stranger.id}/files`);
  });

  it('serves the folder of a chat without a project, whose commands are not watched', async () => {
    const [person, { chat }] = [await newPerson(stack), scene];
    const run = await startTools(scene, write('a', 'A'), shell('echo > b'));
    await chat.ended(run);
    assert.equal((await stack.admin.get(`/api/runs/${run}/edits`)).complete, false);
    await move(409, run, 'undo');

    await share(stack.admin, { chat_id: chat.id }, person, 'view');
    const files = `/api/folders/${(await chat.get()).folder_id}/files`;
    await person.refused(404, 'GET', files);
    await share(stack.admin, { chat_id: chat.id }, person, 'participate');
    assert.deepEqual(await person.list(files), []);
    await person.refused(404, 'GET', `/api/runs/${run}/edits`);
  });
});
