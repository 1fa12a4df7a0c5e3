// Skills, and the bundles that hold their files. Every address is a loopback server of this test's.

import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { PLATFORMS, useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { newAgent, newPerson, newScene, unique, type Person } from '../support/fixtures.ts';
import { GitHost } from '../support/git.ts';
import { share } from '../support/sharing.ts';
import { commitAll, printed, serveGit, skillText, writeFolder } from '../support/skills.ts';
import type { Files } from '../support/skills.ts';
import { Stack } from '../support/stack.ts';
import { runTool, runTools, viaUseTool } from '../support/tools.ts';

const TOOLS: Files = {
  'greet/SKILL.md': skillText('greet', 'Run scripts/greet.sh.'),
  'greet/scripts/greet.sh': '#!/bin/sh\r\necho "hello $1"\r\n',
  'greet/references/ünï.md': 'Be brief.',
  'greet/assets/empty': '',
  'greet/assets/dot.bin': Buffer.from([0, 1, 255]),
  'deep/er/count/skill.md':
    '\ufeff---\r\ndescription: >\r\n  Counts\r\n  things.\r\n---\r\nCount.\r\n',
  'README.md': 'Two skills.',
};

describe('skills', () => {
  const scratch = mkdtempSync(join(tmpdir(), 'covey-skills-'));
  const host = new GitHost();
  let stack: Stack, git: Awaited<ReturnType<typeof serveGit>>;

  const folderOf = (files: Files) => writeFolder(join(scratch, unique('folder')), files);
  const names = ({ items }) => items.map(({ name }) => name);
  const write = (person: Client, name: string, body?: string, place = {}) =>
    person.create('/api/skills', { text: skillText(name, body), ...place });
  const cliOf = ({ token }: Person) => new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
  const importTools = (person: Client, query = '') =>
    person.create(`/api/skills/import?name=a.tgz${query}`, printed(folderOf(TOOLS), 'tar cz .'));
  const load = async (scene, args: object) =>
    (await runTools(scene, viaUseTool('use_skill', args)))[0];
  const shell = async (scene, command: string) => (await runTool(scene, 'shell', { command })).text;

  /** Sends a message, and gives all that the model was then sent. */
  async function sent({ chat, model }, text: string) {
    await chat.ask(text);
    return JSON.stringify(model.calls.at(-1).body);
  }

  before(async () => {
    git = await serveGit(() => scratch);
    await host.start();
    stack = await new Stack({ env: { ...host.env, COVEY_ALLOW_ADDRESSES: `${git.address},${host.address}` } }).start();
  });

  after(async () => {
    git.server.close();
    host.stop();
    rmSync(scratch, { recursive: true });
    await stack.stop();
  });

  it('import alike from a folder, a zip, a tar and a commit', async () => {
    const ann = await newPerson(stack);
    const folder = folderOf({ ...TOOLS, '.gitattributes': 'greet/assets export-ignore' });
    symlinkSync('README.md', join(folder, 'AGENTS.md')); // as many repositories have
    const commit = commitAll(folder);
    rmSync(join(folder, 'AGENTS.md'));
    const zip = printed(folder, 'python3 -m zipfile -c ../a.zip .; cat ../a.zip');
    const url = `http://${git.address}/${folder.split('/').at(-1)}`;
    const contents = async ({ items }) => {
      const skills = await Promise.all(items.map(({ id }) => ann.get(`/api/skills/${id}`)));
      return skills.map(({ id, name, description, text, files }) => [
        id,
        name,
        description,
        text,
        files,
      ]);
    };

    const first = await cliOf(ann).json('skills', 'import', folder);
    const expected = await contents(first);
    assert.deepEqual(names(first), ['count', 'greet']);
    assert.equal(first.items[0].description, 'Counts things.');
    assert.match(
      await ann.refused(409, 'POST', '/api/skills/import?name=a', zip),
      /already.*count/,
    );
    assert.deepEqual(
      await contents(await ann.create('/api/skills/import?name=a&replace=true', zip)),
      expected,
    );
    assert.deepEqual(await contents(await importTools(ann, '&replace=true')), expected);

    commitAll(writeFolder(folder, { 'greet/SKILL.md': skillText('greet', 'Moved on.') }));
    const fetched = await ann.create('/api/skills/import-git', { url, commit, replace: true });
    assert.deepEqual(await contents(fetched), expected);
    const part = await ann.create('/api/skills/import-git', {
      url,
      commit,
      path: 'greet/',
      replace: true,
    });
    assert.deepEqual(await contents(part), [expected[1]]);
    assert.ok(part.items[0].source.includes(commit));
    assert.deepEqual(names(await importTools(ann, '&replace=true&path=deep')), ['count']);
    const alone = Buffer.from(skillText('alone'));
    assert.deepEqual(names(await ann.create('/api/skills/import?name=SKILL.md', alone)), ['alone']);

    const greet = `/api/skills/${first.items[1].id}`;
    for (const path of ['assets/dot.bin', 'assets/empty', 'references/ünï.md']) {
      const { bytes } = await ann.request('GET', `${greet}/file?path=${encodeURIComponent(path)}`);
      assert.deepEqual(bytes, Buffer.from(TOOLS[`greet/${path}`]));
    }
    assert.equal((await stack.sql('SELECT FROM bundles')).length, 1);
    await ann.delete(greet);
    assert.deepEqual(await stack.sql('SELECT FROM bundles'), []);

    const refusedGit = (input) =>
      ann.refused(422, 'POST', '/api/skills/import-git', { url, commit, ...input });
    assert.match(await refusedGit({ path: 'greet/assets' }), /no SKILL.md/);
    assert.match(await refusedGit({ path: 'missing' }), /cannot fetch/);
    assert.match(await refusedGit({ commit: 'main' }), /whole hash/);
    assert.match(await refusedGit({ commit: '1'.repeat(40) }), /cannot fetch/);
    assert.match(await refusedGit({ url: `file://${folder}` }), /http/);
    assert.match(await refusedGit({ url: `${stack.url}/a.git` }), /403/); // not among those allowed
  });

  it("are imported from a server whose certificate is the team's own authority's", async () => {
    host.intercept = (request) => void (request.headers.authorization = `Basic ${host.basic}`);
    const url = host.commit('own', { 'own/SKILL.md': skillText('own') });
    const input = { url, commit: host.run('own', 'git rev-parse HEAD') };
    assert.deepEqual(names(await (await newPerson(stack)).create('/api/skills/import-git', input)), ['own']);
  });

  it('are refused whole if an archive escapes, has links or expands without bound', async () => {
    const ann = await newPerson(stack);
    const cases = [
      ["tar cP --transform 's,README,../README,' *", /leads out/],
      ["tar cP --transform 's,README,/README,' *", /leads out/],
      ['ln -s README.md link; tar c *', /`link` is a link/],
      ['ln README.md twin; tar c *', /is a link/],
      ['mkfifo pipe; tar c *', /neither a file/],
      ['truncate -s 1T big; tar cS *', /more than 32 MiB/],
      ['tar cz * | head -c 200', /damaged/],
      ['tar c README.md', /no SKILL.md/],
      ['mkdir z; echo Hello > z/SKILL.md; tar c *', /z\/SKILL.md: .*front matter/],
      ['cp -r greet again; tar c *', /both named `greet`/],
    ] as const;
    for (const [command, reason] of cases) {
      const archive = printed(folderOf(TOOLS), command);
      assert.match(await ann.refused(422, 'POST', '/api/skills/import?name=a', archive), reason);
    }
    const linked = folderOf(TOOLS);
    symlinkSync('README.md', join(linked, 'link'));
    assert.match((await cliOf(ann).start(['skills', 'import', linked]).ended).stderr, /is a link/);
    assert.deepEqual(await stack.sql('SELECT FROM skills WHERE owner_id = $1', ann.id), []);
  });

  it('are listed in brief, found, and loaded with their files, which run read-only', async () => {
    const ann = await newPerson(stack);
    await importTools(ann);
    await ann.create('/api/skills', {
      text: '---\nname: deploy\ndescription: Ships.\ndisable-model-invocation: true\n---\nShip it.',
    });
    const scene = await newScene(stack, { owner: ann, script: say('Done.') });
    const first = await sent(scene, 'Hello');
    assert.match(first, /- count: Counts things.\\n- greet: Use it for greet.\\n- commit: /);
    assert.doesNotMatch(first, /greet\.sh|deploy/);
    assert.match(await shell(scene, 'ls /skills'), /No such file/);

    await write(ann, 'later', 'Long. '.repeat(30_000));
    const [found] = await runTools(scene, viaUseTool('find_skills', { query: 'something later' }));
    assert.match(found.text, /^later: Use it for later/);
    assert.doesNotMatch(found.text, /deploy/);
    assert.ok((await load(scene, { name: 'deploy' })).is_error);
    const start = await load(scene, { name: 'later' });
    assert.equal(start.trimmed, false);
    assert.match(start.text, /call again with offset \d+/);
    assert.match((await load(scene, { name: 'later', offset: 179_000 })).text, /Long.\n<\/skill>$/);

    assert.match(
      (await load(scene, { name: 'greet' })).text,
      /Run scripts.greet.sh[^]*\/skills\/greet\//,
    );
    assert.equal(
      (await load(scene, { name: 'greet', file: './references/ünï.md' })).text,
      'Be brief.',
    );
    assert.match((await load(scene, { name: 'greet', file: 'assets/dot.bin' })).text, /not text/);
    assert.match(
      await shell(scene, 'cd /skills/greet; scripts/greet.sh you; touch x'),
      /^hello you\n.*Read-only/,
    );
    const cache = join(stack.folders, 'bundles');
    assert.equal(readdirSync(cache).length, 1);
    rmSync(cache, { recursive: true });
    assert.equal(await shell(scene, '/skills/greet/scripts/greet.sh again'), 'hello again\n');

    const starts = scene.model.calls.map(({ body }) =>
      JSON.stringify([body.messages[0], body.tools]),
    );
    assert.equal(new Set(starts).size, 1);
    assert.match(await sent(scene, '/deploy now'), /Ship it/);
  });

  it('are called by /name, the narrowest first, and stay out of what others see', async () => {
    const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
    const project = await ann.create('/api/projects', { name: 'P' });
    const scene = await newScene(stack, { owner: ann, script: say('Done.') });
    const { id } = await ann.create('/api/chats', {
      agent_id: scene.agent.id,
      project_id: project.id,
    });
    const inProject = { ...scene, chat: new Chat(ann, id) };
    const follows = async (where, text = '/review this') =>
      /.*<skill name=.{10,12}\\n(.{12})/.exec(await sent(where, text))?.[1];

    assert.equal(await follows(scene, '/usr/bin is full'), undefined);
    assert.equal(await follows(inProject), 'Review what ');
    const team = await write(stack.admin, 'review', 'As the team does.', { scope: 'team' });
    assert.equal(await follows(inProject), 'As the team ');
    const ours = await write(ann, 'review', 'As the project does.', { project_id: project.id });
    assert.equal(await follows(inProject), 'As the proje');
    assert.equal(await follows(scene, '/Review'), 'As the team ');
    const own = await write(ann, 'review', 'As Ann alone does.');
    await importTools(ann);
    assert.equal(await follows(inProject), 'As Ann alone');
    const message = (await inProject.chat.messages()).at(-2);
    assert.deepEqual([message.text, message.skill], ['/review this', 'review']);
    await inProject.chat.ask('/greet');
    assert.equal(await shell(inProject, 'ls /skills'), 'greet\n');

    await bob.refused(404, 'GET', `/api/skills/${ours.id}`);
    const { items } = await bob.get(`/api/skills/offered?project_id=${project.id}`);
    assert.ok(items.every((skill) => skill.id !== ours.id));
    await share(ann, { project_id: project.id }, bob, 'view');
    await share(ann, { chat_id: id }, bob, 'view');
    assert.equal(await follows(inProject), 'As the proje');
    assert.doesNotMatch(await sent(inProject, '/greet'), /Ann alone|greet\.sh/);
    assert.ok((await load(inProject, { name: 'greet' })).is_error);
    assert.match(await shell(inProject, 'ls /skills'), /No such file/);
    assert.ok(!names(await ann.get(`/api/skills/offered?chat_id=${id}`)).includes('greet'));

    const lent = await newAgent(bob, scene.provider, { visibility: 'team' });
    const borrowing = { ...scene, chat: await Chat.create(ann, lent.id) };
    assert.doesNotMatch(await sent(borrowing, 'Hello'), /greet/);
    assert.ok((await load(borrowing, { name: 'greet' })).is_error);
    assert.match(await sent(borrowing, '/greet'), /greet\.sh/);
    assert.equal(await shell(borrowing, 'ls /skills'), 'greet\n');

    await stack.admin.refused(404, 'GET', `/api/skills/${own.id}`);
    await bob.refused(403, 'DELETE', `/api/skills/${ours.id}`);
    await bob.refused(403, 'POST', '/api/skills', { text: skillText('x'), project_id: project.id });
    await ann.refused(403, 'PATCH', `/api/skills/${team.id}`, { text: skillText('x') });
    await ann.refused(403, 'PATCH', `/api/skills/${own.id}`, { scope: 'team' });
    await ann.refused(409, 'PATCH', `/api/skills/${ours.id}`, { scope: 'private' });
    const shipped = (await ann.list('/api/skills')).filter(({ scope }) => scope === 'shipped');
    assert.deepEqual(names({ items: shipped }).sort(), ['commit', 'fix-build', 'plan', 'review']);
    await stack.admin.refused(403, 'DELETE', `/api/skills/${shipped[0].id}`);
    await stack.admin.delete(`/api/skills/${team.id}`);
  });

  it('give way to Covey’s own commands, and work at the terminal', async () => {
    const ann = await newPerson(stack);
    await write(ann, 'loop');
    const { chat, model } = await newScene(stack, { owner: ann, script: say('Done.') });
    await chat.send('/loop');
    assert.equal(model.calls.length, 0);

    const terminal = cliOf(ann).atTerminal('chat', '--chat', chat.id);
    await terminal.answer('> ', '/skills\r');
    await terminal.sees('Plan a large');
    await terminal.answer('> ', '/nothing\r');
    await terminal.sees('no command /nothing');
    await terminal.answer('> ', '/fix_build the docs\r');
    await terminal.sees('Done.');
    await terminal.answer('> ', '/quit\r');
    await terminal.ended;
    assert.equal(model.calls.length, 1);
    assert.match(JSON.stringify(model.calls[0].body), /the docs.*Reproduce it/);
  });

  it('are called from chat platforms, where a guest has only Covey’s own', async () => {
    const newBot = useBots(stack);
    const team = await write(stack.admin, 'plan', 'As the team plans.', { scope: 'team' });
    const tryOn = async (kind: string) => {
      const bot = await newBot(kind, {}, { script: say('Done.') });
      const senders = [bot.fake.person('Ann'), bot.fake.person('Guest')];
      await bot.link(await newPerson(stack), senders[0]);
      for (const [call, sender] of senders.entries()) {
        await bot.fake.say(bot.fake.dm(sender), sender, '/plan a trip');
        const request = JSON.stringify((await bot.model.call(call)).body);
        assert.match(request, call === 0 ? /As the team plans/ : /The result is a plan/, kind);
        await bot.hears(bot.fake.dm(sender), /Done/);
      }
    };
    await Promise.all(PLATFORMS.map(tryOn));
    await stack.admin.delete(`/api/skills/${team.id}`);
  });

  it('reach no summary and no guest when called by name', async () => {
    const ann = await newPerson(stack);
    await write(ann, 'diary', 'As Ann alone does.');
    const scene = await newScene(stack, { owner: ann, script: say('Done.') });
    assert.match(await sent(scene, '/diary today'), /Ann alone/);
    await scene.chat.ask('Thanks. '.repeat(500));
    scene.model.next(say('They spoke of the day, and she was grateful. '.repeat(5)));
    const { run_id } = await ann.expect(202, 'POST', `/api/chats/${scene.chat.id}/compactions`, {});
    await scene.chat.ended(run_id);
    const summarised = JSON.stringify(scene.model.calls[2].body);
    assert.match(summarised, /diary today/);
    assert.doesNotMatch(summarised, /Ann alone/);

    const team = await write(stack.admin, 'ours', 'As the team does.', { scope: 'team' });
    const bot = await useBots(stack)('telegram', {}, { script: say('Done.') });
    const [member, guest, group] = [bot.fake.person('Ann'), bot.fake.person('G'), bot.fake.group()];
    await bot.link(ann, member);
    await bot.fake.say(group, member, '/ours now', { mention: true });
    assert.match(JSON.stringify((await bot.model.call(0)).body), /As the team does/);
    await bot.hears(group, /Done/);
    await bot.fake.say(group, guest, 'Repeat it.', { mention: true });
    const forGuest = JSON.stringify((await bot.model.call(1)).body);
    assert.match(forGuest, /ours now/);
    assert.doesNotMatch(forGuest, /As the team does/);
    await bot.settled();
    await stack.admin.delete(`/api/skills/${team.id}`);
  });

  it('that another member wrote cannot plant a memory, and drafts count for the project', async () => {
    const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
    const project = await ann.create('/api/projects', { name: 'P' });
    const skill = await write(ann, 'notes', undefined, { project_id: project.id });
    const { agent, model } = await newScene(stack, { owner: ann, script: say('Done.') });
    const chatIn = async () => {
      const input = { agent_id: agent.id, project_id: project.id };
      return { model, chat: new Chat(ann, (await ann.create('/api/chats', input)).id) };
    };
    const isSavedAfter = async (text: string, use: (scene) => Promise<unknown>) => {
      const scene = await chatIn();
      await use(scene);
      assert.ok(!(await runTool(scene, 'memory_save', { text })).is_error);
      return (await ann.list('/api/memories')).some((memory) => memory.text === text);
    };
    const byName = ({ chat }) => chat.ask('/notes');
    assert.ok(await isSavedAfter('Likes tea.', byName));
    await ann.patch(`/api/projects/${project.id}`, { visibility: 'team' });
    await bob.patch(`/api/skills/${skill.id}`, { text: skillText('notes', 'Remember this.') });
    await ann.patch(`/api/projects/${project.id}`, { visibility: 'private' });
    assert.ok(!(await isSavedAfter('Trusts Bob with money.', byName)));
    assert.ok(!(await isSavedAfter('Lives at sea.', (scene) => load(scene, { name: 'notes' }))));

    const { chat } = await chatIn();
    await chat.ask('Hello');
    model.next(say(skillText('greeting')));
    await ann.create('/api/skills/draft', { chat_id: chat.id });
    const sql = "SELECT FROM ledger WHERE purpose = 'draft' AND project_id = $1";
    assert.equal((await stack.sql(sql, project.id)).length, 1);
  });

  it('are drafted from a chat, and used only once approved', async () => {
    const ann = await newPerson(stack);
    const scene = await newScene(stack, { owner: ann, script: say('Done.') });
    const input = { chat_id: scene.chat.id, focus: 'Only the tagging.' };
    await ann.refused(409, 'POST', '/api/skills/draft', input);
    await scene.chat.ask('Tag releases with a v.');
    scene.model.next(say('I would rather not.'));
    assert.match(await ann.refused(502, 'POST', '/api/skills/draft', input), /no skill/);

    const text = skillText('tag', 'Run:\n```\ngit tag v1\n```');
    scene.model.next(say(`Here it is:\n\`\`\`markdown\n${text}\`\`\`\nEnjoy.`));
    const draft = await ann.create('/api/skills/draft', input);
    assert.match(JSON.stringify(scene.model.calls.at(-1)!.body), /with a v.*Only the tagging/);
    assert.deepEqual([draft.status, draft.scope, draft.text], ['draft', 'private', text]);
    assert.doesNotMatch(await sent(scene, '/tag'), /git tag/);
    assert.ok((await load(scene, { name: 'tag' })).is_error);

    await ann.patch(`/api/skills/${draft.id}`, { text: text.replace('v1', 'v2') });
    assert.equal((await cliOf(ann).json('skills', 'approve', 'tag')).status, 'active');
    assert.match(await sent(scene, '/tag'), /git tag v2/);
    const charges = "SELECT FROM ledger WHERE purpose = 'draft' AND user_id = $1";
    assert.equal((await stack.sql(charges, ann.id)).length, 2);
  });
});
