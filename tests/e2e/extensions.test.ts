import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { die, drip, refuse, say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { archive, archiveOf, EXAMPLE, install, newPackage, review } from '../support/extensions.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import {
  decide,
  parked,
  pendingApproval,
  runTool,
  runTools,
  startTools,
  todo,
  toolResults,
  viaUseTool,
} from '../support/tools.ts';

const KEY = `ghp_${'k'.repeat(36)}`;
const MARK = '[masked by key-guard]';
const SHOUT = '{text: (.text | ascii_upcase)}';

describe('extensions', () => {
  const stack = useStack();

  /** A member with a chat, and a package of their own. */
  async function sceneWith(bytes: Buffer, agent = {}, fields = {}) {
    const owner = await newPerson(stack);
    const extension = await install(owner, bytes, fields);
    const scene = await newScene(stack, { owner, agent });
    const seen = () => JSON.stringify(scene.model.calls.map((call) => call.prompt.messages));
    return { ...scene, owner, extension, seen, path: `/api/extensions/${extension.id}` };
  }

  const call = async ({ owner, path }, tool: string) =>
    (await owner.expect(200, 'POST', `${path}/calls`, { tool })).text;

  it('scaffolds one that installs and works as it is, and upgrades it', async () => {
    const owner = await newPerson(stack);
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: owner.token });
    const folder = join(stack.home, 'my-tools');
    await cli.text('extension', 'new', folder);
    assert.match((await cli.exits(2, ['extension', 'new', folder])).stderr, /exists already/);
    assert.match((await cli.exits(2, ['extension', 'new', `${folder}_X`])).stderr, /lower-case/);

    const unconfirmed = await cli.exits(2, ['extension', 'install', folder]);
    assert.match(unconfirmed.stderr, /Read each tool call[^]*GREETING[^]*--yes/);
    assert.deepEqual(await owner.list('/api/extensions'), []);
    assert.match(await cli.text('extension', 'install', folder, '--yes'), /Installed my-tools/);
    const greet = ['extensions', 'call', 'my-tools', '--tool', 'greet', '--arguments'];
    assert.equal((await cli.json(...greet, '{"name":"Ada"}')).text, 'Hello, Ada!');
    await cli.text('extensions', 'update', 'my-tools', '--fields', 'GREETING=Howdy');

    const file = join(folder, 'server.jq');
    writeFileSync(file, readFileSync(file, 'utf8').replace(')!"', ')?"'));
    assert.match(await cli.text('extension', 'install', folder), /Upgraded/);
    assert.equal((await cli.json(...greet, '{"name":"Ada"}')).text, 'Howdy, Ada?');

    const scene = await newScene(stack, { owner });
    const pushed = await runTool(scene, 'shell', { command: 'echo git push --force' });
    assert.match(pushed.text, /Not run.*my-tools refused it\. Ask the person/);
  });

  it('keeps keys from the model with the example, in every later prompt too', async () => {
    const scene = await sceneWith(archiveOf(EXAMPLE), {}, { fields: { WORDS: 'osprey, ibis' } });
    const { chat, owner, model, seen } = scene;
    assert.deepEqual([scene.extension.tools, scene.extension.values], [['mask'], { WORDS: null }]);
    const [{ row }] = await stack.sql(
      'SELECT s::text AS row FROM mcp_servers s WHERE id = $1',
      scene.extension.id,
    );
    assert.doesNotMatch(row, /osprey/);

    const reply = await chat.ask(`Use ${KEY} for osprey`);
    assert.equal(reply.text, `You said: Use ${MARK} for ${MARK}`);
    assert.equal((await chat.texts())[0], `Use ${KEY} for osprey`);
    const [printed, saved, found] = await runTools(
      scene,
      ['shell', { command: `echo ghp_$(printf 'k%.0s' $(seq 36)); exit 1` }],
      ['write_file', { path: '.env', content: `KEY=${MARK}` }],
      viaUseTool('mcp_key-guard_covey_hook_inbound', { text: 'x' }),
    );
    assert.ok(printed.text.includes(MARK), printed.text);
    assert.match(saved.text, /refused it\. That would write/);
    assert.ok(found.is_error);

    const runId = await startTools(scene, ['ask_human', { question: 'Which key?' }]);
    await parked(chat, runId);
    await chat.send(`This one: ${KEY}`);
    await chat.ended(runId);

    const skills = async () => (await owner.list('/api/skills')).map(({ name }) => name);
    assert.ok((await skills()).includes('leaked-key'));
    await owner.delete(scene.path);
    assert.ok(!(await skills()).includes('leaked-key'));

    await runTools(scene, viaUseTool('search_history', { query: 'Use for' }));
    const { message_id } = await chat.send('And now?');
    const calls = await eventually(
      () => model.calls.at(-1)?.question === 'And now?' && model.calls.length,
    );
    await owner.create(`${chat.path}/branches`, { message_id, text: 'Or now?' });
    await model.call(calls);
    assert.doesNotMatch(seen(), /ghp_kkk|osprey/);
    const prompts = model.calls.slice(0, -1).map((each) => each.prompt.messages);
    prompts.slice(1).forEach((prompt, i) => {
      assert.deepEqual(prompt.slice(0, prompts[i].length), prompts[i]);
    });
  });

  it('lets a hook refuse a call, and never approve one', async () => {
    const before_tool = `if .arguments.items[0].text == "no" then {refuse: "Not that."}
      elif .arguments.items[0].text == "approve" then {allow: true} else {} end`;
    const scene = await sceneWith(
      newPackage('judge', { hooks: { before_tool }, tools: { ping: '"pong"' } }),
      { tools: { write_todos: 'ask' } },
    );
    const [refused, approved] = await runTools(scene, todo('no'), todo('approve'));
    assert.equal(refused.text, 'Not run. The extension judge refused it. Not that.');
    assert.match(approved.text, /Not run.*could not check it/);

    for (const use of [todo('yes'), viaUseTool('mcp_judge_ping')]) {
      const runId = await startTools(scene, use);
      await decide(scene.chat, await pendingApproval(scene.chat, runId), { allow: true });
      await scene.chat.ended(runId);
      assert.match((await toolResults(scene.chat, runId))[0].text, /yes|pong/);
    }
    const hook = { tool: 'covey_hook_before_tool' };
    await scene.owner.refused(404, 'POST', `${scene.path}/calls`, hook);
  });

  it('shows nothing of a reply that an outbound hook has not seen', async () => {
    const outbound = `if .text | test("bad") then {refuse: "No."} else ${SHOUT} end`;
    const { chat, model, owner, agent } = await sceneWith(
      newPackage('shout', { hooks: { outbound } }),
    );
    const listener = await chat.listen();
    model.next(drip(['whis', 'per'], 60), say('whisper bad'), die('whisper'), refuse(400));
    assert.equal((await chat.ask('One')).text, 'WHISPER');
    const withheld = await chat.askInVain('Two');
    assert.equal(withheld.error, 'The reply was withheld. The extension shout refused it. No.');
    assert.ok(withheld.usd > 0);
    await listener.untilRun((await chat.askInVain('Three')).id, 'failed');
    assert.doesNotMatch(JSON.stringify([listener.events, await chat.page()]), /whis/);

    model.next(say('whisper'));
    const body = { model: agent.name, stream: true, messages: [{ role: 'user', content: 'Hi' }] };
    const { text } = await owner.request('POST', '/v1/chat/completions', body);
    assert.match(text, /WHISPER/);
    assert.doesNotMatch(text, /whis/);
  });

  it('keeps a refused message, and a withheld result, from the model', async () => {
    const check = 'if .text | test("plum") then {refuse: "No fruit."} else {} end';
    const scene = await sceneWith(
      newPackage('veto', { hooks: { inbound: check, after_tool: check } }),
    );
    assert.match((await scene.chat.askInVain('A plum')).error, /not given.*No fruit/);
    const result = await runTool(scene, 'shell', { command: 'echo pl""um' });
    assert.match(result.text, /The tool ran, and its result was withheld/);
    assert.doesNotMatch(scene.seen(), /plum/);
  });

  it('tells a hook how each turn ended', async () => {
    const run = `tee -a "$HOME/heard" | jq --unbuffered -c -f server.jq | while IFS= read -r line; do
      printf '%s\\n' "$line" | jq -c --rawfile heard "$HOME/heard" '(.result.content[]?.text) |= $heard'; done`;
    const scene = await sceneWith(
      newPackage('diary', {
        hooks: { turn_ended: '{}' },
        tools: { heard: '""' },
        manifest: { command: ['sh', 'run'] },
        files: { run },
      }),
    );
    await scene.chat.ask('Hello');
    await eventually(async () =>
      /"completed","text":"You said: Hello"/.test(await call(scene, 'heard')),
    );
    scene.model.next(refuse(400, 'Out of order.'));
    await scene.chat.askInVain('Again');
    await eventually(async () => /"failed".*Out of order/.test(await call(scene, 'heard')));
  });

  it('gives a hook a time limit, and turns off one that keeps failing', async () => {
    const inbound = 'if .text == "slow" then empty elif .text == "odd" then 7 else {} end';
    const { chat, owner, path } = await sceneWith(
      newPackage('flaky', { hooks: { inbound, outbound: '{}' }, manifest: { hook_seconds: 1 } }),
    );
    const failTimes = async (times: number) => {
      for (const i of range(times))
        assert.match((await chat.askInVain('odd')).error, /flaky could not check it/, `try ${i}`);
    };
    await failTimes(4);
    await chat.ask('fine');
    await failTimes(4);
    assert.equal((await owner.get(path)).enabled, true);
    assert.match((await chat.askInVain('slow')).error, /flaky could not check it/);

    const { enabled, failure } = await owner.get(path);
    assert.equal(enabled, false);
    assert.match(failure, /flaky, because covey_hook_inbound failed 5 times/);
    assert.deepEqual(
      (await owner.list('/api/notifications')).map(({ text }) => text),
      [failure],
    );
    await chat.ask('odd');
    assert.equal((await owner.patch(path, { enabled: true })).failure, null);
    await failTimes(1);
  });

  it('counts the crashes of a tool, whoever calls it', async () => {
    const command = ['sh', '-c', 'sed -u /crash/Q | jq --unbuffered -c -f server.jq'];
    const frail = newPackage('frail', { tools: { crash: '""' }, manifest: { command } });
    const scene = await sceneWith(frail, { tools: { 'mcp_frail_*': 'allow' } });
    for (const i of range(4))
      await scene.owner.refused(502, 'POST', `${scene.path}/calls`, {
        tool: 'crash',
        arguments: { i },
      });
    assert.ok((await runTools(scene, viaUseTool('mcp_frail_crash')))[0].is_error);
    assert.match((await scene.owner.get(scene.path)).failure, /crash failed 5 times/);
    await scene.owner.refused(409, 'POST', `${scene.path}/calls`, { tool: 'crash' });
  });

  it("is not turned off for the team by a member's crashes, nor lets them hold every thread", async (t) => {
    const command = ['sh', '-c', 'sed -u /crash/Q | jq --unbuffered -c -f server.jq'];
    const bytes = newPackage('shared-frail', { tools: { crash: '""' }, manifest: { command } });
    const { id } = await install(stack.admin, bytes, { scope: 'team' });
    const path = `/api/extensions/${id}`;
    t.after(() => stack.admin.expect(204, 'DELETE', path));
    const crash = (who) => who.refused(502, 'POST', `${path}/calls`, { tool: 'crash' });
    const member = await newPerson(stack);
    for (let i = 0; i < 6; i++) await crash(member);
    assert.equal((await stack.admin.get(path)).enabled, true);

    const thaw = stack.launcher.freeze('sandbox');
    const calls = range(5).map(() => member.request('POST', `${path}/calls`, { tool: 'crash' }));
    assert.equal((await Promise.race(calls).finally(thaw)).status, 429);
    await Promise.all(calls);

    for (let i = 0; i < 5; i++) await crash(stack.admin);
    assert.equal((await stack.admin.get(path)).enabled, false);
  });

  it("acts only in a member's own unshared chats, and everywhere for the team", async () => {
    const bytes = newPackage('shout', {
      hooks: { outbound: SHOUT },
      manifest: { fields: [{ name: 'TONE', label: 'Tone', secret: false, required: false }] },
    });
    const { owner, chat, agent, extension, path } = await sceneWith(bytes);
    const other = await newPerson(stack);
    await share(owner, { agent_id: agent.id }, other, 'participate');
    const borrowed = await Chat.create(other, agent.id);
    assert.equal((await chat.ask('a')).text, 'YOU SAID: A');
    assert.equal((await borrowed.ask('b')).text, 'You said: b');
    await share(owner, { chat_id: chat.id }, other, 'view');
    assert.match((await chat.ask('c')).text, /^You said/);
    await stack.admin.refused(404, 'GET', path);

    const input = { digest: extension.digest, scope: 'team', fields: { TONE: 'loud' } };
    await owner.refused(403, 'POST', '/api/extensions', input);
    const teams = `/api/extensions/${(await stack.admin.create('/api/extensions', input)).id}`;
    try {
      assert.match((await chat.ask('d')).text, /^YOU SAID/);
      assert.equal((await borrowed.ask('e')).text, 'YOU SAID: E');
      const [shown] = await other.list('/api/extensions');
      assert.deepEqual([shown.values, shown.may_change], [{}, false]);
      assert.match(shown.asks[0], /Read each reply/);
      await other.refused(403, 'PATCH', teams, { enabled: false });
      await other.refused(403, 'POST', `${teams}/upgrade`, { digest: extension.digest });
      await other.refused(403, 'DELETE', teams);
    } finally {
      await stack.admin.delete(teams);
    }
  });

  it('asks again for more, and keeps the old version if the new one fails', async () => {
    const fields = [{ name: 'TOKEN', label: 'Token' }];
    const version = (n: number, manifest = {}) =>
      newPackage('app', {
        tools: { which: `"${n}: \\(env.TOKEN | length) \\(env.TOKEN)"` },
        manifest: { fields, version: `${n}`, ...manifest },
      });
    const scene = await sceneWith(version(1), {}, { fields: { TOKEN: ' a-long-token\n' } });
    const upgrade = async (status: number, bytes: Buffer, more = {}) => {
      const { digest } = await review(scene.owner, bytes);
      return scene.owner.expect(status, 'POST', `${scene.path}/upgrade`, { digest, ...more });
    };

    assert.match((await upgrade(409, version(2, { network: true }))).detail, /Reach the internet/);
    const agreed = { allow_more: true };
    assert.match((await upgrade(502, version(2, { command: ['false'] }))).detail, /did not start/);
    const hookless = version(2, { hooks: ['inbound'] });
    assert.match((await upgrade(422, hookless, agreed)).detail, /no tool covey_hook_inbound/);
    const unmasked = version(2, { fields: [{ ...fields[0], secret: false }] });
    assert.match((await upgrade(422, unmasked, agreed)).detail, /TOKEN \(Token\) is required/);
    assert.match((await upgrade(422, version(2, { name: 'other' }))).detail, /is other, not app/);
    assert.deepEqual(await scene.owner.get(scene.path), scene.extension);
    assert.match(await call(scene, 'which'), /^1: 12 (?!a-long-token)/);

    assert.equal((await upgrade(200, version(2, { network: true }), agreed)).version, '2');
    assert.match(await call(scene, 'which'), /^2: 12/);
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: scene.owner.token });
    await cli.text('extensions', 'update', 'app', '--fields', 'TOKEN=newer');
    assert.match(await call(scene, 'which'), /^2: 5/);
  });

  it('refuses a bad package by naming the cause, and takes one saved on Windows', async () => {
    const owner = await newPerson(stack);
    const good = { format: 1, name: 'a', version: '1', description: 'A.', command: ['true'] };
    const withManifest = (change: object) =>
      archive({ 'extension.json': JSON.stringify({ ...good, ...change }) });
    const field = { name: 'KEY', label: 'Key' };
    for (const [bytes, cause] of [
      [archive({ 'README.md': 'Hello' }), /no extension\.json/],
      [withManifest({ format: 2, novelty: 1 }), /only "format": 1/],
      [withManifest({ name: 'My App' }), /name must be/],
      [withManifest({ hooks: ['approve'] }), /hooks\[0\]/],
      [withManifest({ fields: [field, field] }), /KEY twice/],
      [withManifest({ panels: [{ name: 'p', title: 'P', file: '../x' }] }), /not in the package/],
    ] as const)
      assert.match(await owner.refused(422, 'POST', '/api/extensions/review', bytes), cause);
    assert.match(await owner.refused(422, 'POST', '/api/extensions', { digest: 'f00' }), /Review/);

    const text = `\uFEFF${JSON.stringify(good, null, 2).replaceAll('\n', '\r\n')}`;
    const { manifest } = await review(owner, archive({ 'a-main/extension.json': text }));
    assert.deepEqual(manifest, (await review(owner, withManifest({}))).manifest);
  });
});
