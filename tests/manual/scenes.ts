// For each page of the manual: what exists before its examples, what stands for each placeholder
// and outside address, and what the examples must print.

import { FakeEmbedder } from '../fakes/embedder.ts';
import { FakeMcpHttp } from '../fakes/mcp.ts';
import { GuardedServer } from '../fakes/mcp-oauth.ts';
import { FakeOllama } from '../fakes/ollama.ts';
import { OpenIdProvider } from '../fakes/openid.ts';
import { callTools, say } from '../fakes/scripts.ts';
import { searxng } from '../fakes/search.ts';
import { serve } from '../fakes/site.ts';
import { FakeTelegram } from '../fakes/telegram.ts';
import { Host } from '../support/backends.ts';
import { pdfOf, zipOf } from '../support/documents.ts';
import { eventually } from '../support/eventually.ts';
import { PNG } from '../support/files.ts';
import { newPerson } from '../support/fixtures.ts';
import { fakeCommand } from '../support/mcp.ts';
import { skillText, writeFolder } from '../support/skills.ts';
import { pendingApproval, runTools, startTools, viaUseTool } from '../support/tools.ts';
import { totpCode } from '../support/totp.ts';
import { addProposal } from '../support/world.ts';
import type { Edit, Reader } from './reader.ts';

type Scene = (reader: Reader) => Promise<{ edits?: Edit[]; prints: RegExp }>;

export const TESTED_WITH_THEIR_FEATURE = [
  ...['delegation', 'rooms', 'swarm-messages', 'swarms', 'tasks', 'waves', 'workflows'],
];

const MODEL = 'claude-sonnet-5-5';

const word = (placeholder: string) => RegExp(`(?<![\\w$-])${placeholder}\\b`);
const idOf = (list: string) => `"$(covey ${list} --json | jq -r '.items[0].id')"`;
/** Repeats a command until it prints a word, as its reader would. */
const until = (command: string, text: string): Edit => [
  RegExp(`^${command}.*`),
  `for _ in {1..300}; do [[ $($&) = *${text}* ]] && break; sleep 0.1; done; $&`,
];
const typed = (flag: string, line: string): Edit => [flag, `${flag} <<<"${line}"`];

async function anthropic({ stack }: Reader): Promise<Edit[]> {
  const { baseUrl, key } = await stack.fakeModel({ format: 'anthropic', ids: [MODEL] });
  return [
    ['--kind anthropic', `--kind anthropic --base-url ${baseUrl}`],
    typed('--api-key -', key),
  ];
}

async function ada({ stack }: Reader): Promise<Edit> {
  return ['ada@example.com', (await newPerson(stack)).email];
}

async function telegram(reader: Reader) {
  await reader.agent('Assistant', 'team');
  const fake = reader.outside.keep(await FakeTelegram.start());
  const edits: Edit[] = [
    ['--kind telegram', `--kind telegram --api-base ${fake.url}`],
    typed('bot_token=-', fake.token),
  ];
  return { fake, edits };
}

export const SCENES: Record<string, Scene> = {
  async api(reader) {
    await reader.agent('Assistant');
    const edits: Edit[] = [
      [/^export COVEY_URL=.*/, ''],
      ['.items[0].id', '.items[] | select(.name == "Assistant") .id'],
    ];
    return { edits, prints: /You said: / };
  },

  async audit(reader) {
    const { id } = await reader.agent('Wren');
    for (const instructions of ['Second', 'Third', 'Fourth'])
      await reader.me.patch(`/api/agents/${id}`, { instructions });
    return { edits: [['ann@example.com', reader.me.email]], prints: /agents create.*Third/s };
  },

  async backends({ outside, stack }) {
    const [remote, ssh] = [outside.keep(new Host()), outside.keep(new Host())];
    const [served, login] = [await remote.serve(), await ssh.serveSsh()];
    await stack.admin.create('/api/backends', { ...served, name: 'First box' });
    const edits: Edit[] = [
      ['--backend-id "Big box"', '--backend-id "First box"'],
      ['--url box.example.com', `--url ${served.url}`],
      ['sha256//…', served.fingerprint],
      typed('--key -', served.key),
      ['ssh --name "Big box"', 'ssh --name "SSH box"'],
      ['--host box.example.com', `--host 127.0.0.1 --port ${login.port}`],
      ['ssh-ed25519 AAAA…', login.host_key.trim()],
      ['/srv/engine/docker.sock', `${stack.home}/no-engine`],
      // tests/compose has an engine, and e2e/backends.test.ts an archive of a backend.
      [/^.*--name Far.*\n.*/, ''],
      [/^covey restore.*/, ''],
    ];
    return { edits, prints: /Website.*Big box.*restrict.*ssh-ed25519.*Boxed/s };
  },

  async budgets(reader) {
    const edits: Edit[] = [await ada(reader), [word('ID'), 'team']];
    return { edits, prints: /\$200.*\$5.*\$300.*Checking the bill/s };
  },

  async cli(reader) {
    const { stack, me } = reader;
    const chat = await reader.chat();
    await chat.ask('The capital of France?');
    reader.save('password.txt', me.password);
    reader.save('token.txt', me.token);
    reader.save('wren.md', 'Be brief.');
    reader.save('chart.png', PNG);
    const edits: Edit[] = [
      // Both want a terminal, as in e2e/cli.test.ts.
      [/^covey (login|chat) +#.*/, ''],
      ['git diff |', 'echo +line |'],
      ['--stdin', '--stdin --agent Assistant'],
      ['covey.example.com', stack.url],
      ['me@example.com', me.email],
      ...(await anthropic(reader)),
      await ada(reader),
      ['$model', MODEL],
      ['$attachment', (await me.upload('old.png', PNG)).id],
      ['events "$chat"', 'events "$chat" &'],
      ['$chat', chat.id],
    ];
    return { edits, prints: /You said: Review this.*Be brief.*capital of France.*\$8/s };
  },

  async code(reader) {
    const source = `int parse(void);\n${'\n'.repeat(10)}int main(void) { return parse(); }\n`;
    const { id } = await reader.project('Code', { 'src/main.c': source });
    return { edits: [[word('FOLDER'), id]], prints: /src\/main.c.*parse.*main\(\)/s };
  },

  async 'coding-agents'(reader) {
    return { edits: await anthropic(reader), prints: /Coder/ };
  },

  async connectors(reader) {
    const { fake, edits } = await telegram(reader);
    const sender = fake.person();
    const code = reader.looksUp(async () => {
      await fake.attach(reader.stack.url);
      await fake.say(fake.dm(sender), sender, 'Hello');
      const find = () => /\w{4}-\w{4}-\w{4}/.exec(fake.shown(fake.dm(sender))[0].text);
      return (await eventually(find))[0];
    });
    edits.push([word('CODE'), code]);
    return { edits, prints: /BotFather/ };
  },

  async extensions() {
    return { edits: [['install my-tools', 'install my-tools --yes']], prints: /Hello, Ada/ };
  },

  async files(reader) {
    const edits: Edit[] = [
      [word('AGENT'), (await reader.agent('Assistant')).id],
      [word('PROJECT'), 'Site2'],
      ['--name Website', '--name Site2'],
    ];
    return { edits, prints: /team/ };
  },

  async git(reader) {
    const { git } = reader.outside;
    const url = git.commit('acme/shop.git', { login: 'Broken' });
    await reader.project('Clone');
    const edits: Edit[] = [
      [/https:\/\/github.com\/acme\/shop(.git)?/, url],
      typed('--token -', git.token),
      ['covey git status', 'covey files save Clone --path new --text Fixed; covey git status'],
      [word('PROJECT'), 'Clone'],
    ];
    return { edits, prints: /untracked +new.*commit +\w{40}/s };
  },

  async heartbeats(reader) {
    await reader.agent('Scout');
    return { prints: /08:00.*Scout/s };
  },

  async knowledge(reader) {
    reader.save('handbook.pdf', pdfOf('You have 25 days of leave'));
    const url = reader.outside.site.put('/pricing', serve('text/plain', 'It is free.'));
    const edits: Edit[] = [
      ['https://example.com/pricing', url],
      until('covey knowledge search', 'days'),
    ];
    return { edits, prints: /25 days.*On call/s };
  },

  async 'mcp-oauth'({ me, stack, outside }) {
    const guarded = outside.keep(new GuardedServer());
    await guarded.start(`${stack.url}/mcp-login`);
    await me.create('/api/mcp-servers', { name: 'tracker', url: guarded.url });
    const edits: Edit[] = [[word('ID'), 'covey'], typed('--client-secret -', 'a secret')];
    return { edits, prints: /code_challenge/ };
  },

  async mcp(reader) {
    const tracker = reader.outside.keep(await new FakeMcpHttp('modern').start());
    const command = JSON.stringify({ command: fakeCommand('legacy') });
    reader.save('notes.json', command);
    const edits: Edit[] = [
      ['https://tracker.example.com/mcp', tracker.url],
      typed('Authorization=-', 'Bearer token'),
      [/--command npx.*/, '--data @notes.json'],
      [word('ID'), 'notes'],
      ['read_graph', 'whoami'],
      // It would start the real one, as e2e/mcp-client.test.ts does.
      ['--preset browser', '--preset browser --no-enabled'],
    ];
    return { edits, prints: /tracker.*whoami.*browser/s };
  },

  async memory(reader) {
    await reader.agent('Assistant');
    reader.model.script = say('{"changes": []}');
    const proposal = await addProposal(reader.stack, reader.me.id, 'I keep bees.');
    const edits: Edit[] = [
      ['accept ID', `accept ${proposal}`],
      [word('ID'), idOf('memories list')],
    ];
    return { edits, prints: /peanuts.*I keep bees/s };
  },

  async missions(reader) {
    await reader.agent('Engineer');
    await reader.project('Shop');
    // So that the page finds it stopped, as its reader would at a cap.
    const edits: Edit[] = [
      [/^covey missions update/, 'covey missions pause "Make the tests pass"; $&'],
    ];
    return { edits, prints: /Make the tests pass/ };
  },

  async modes(reader) {
    await reader.agent('Builder');
    await reader.project('Shop');
    const plan = { path: 'plans/login.md', content: '- Draw the form\n- Check the password\n' };
    reader.model.next(callTools(['write_file', plan]), say('Saved.'));
    return {
      edits: [['--mode plan', '--mode plan --agent Builder']],
      prints: /Check the password/,
    };
  },

  async operating(reader) {
    const chat = await reader.chat();
    const sent = await reader.me.request('POST', `/api/chats/${chat.id}/messages`, { text: 'Hi' });
    await chat.ended(sent.body.run_id);
    const edits: Edit[] = [
      ['covey doctor', 'covey doctor || [ $? = 1 ]'],
      ['~/.local/share/covey', reader.stack.home],
      ['REQUEST_ID', String(sent.headers['x-request-id'])],
      ['RUN_ID', sent.body.run_id],
    ];
    return { edits, prints: RegExp(`PostgreSQL.*prometheus.*${sent.body.run_id}.*365`, 's') };
  },

  async people(reader) {
    const key = () => /secret=(\w+)/.exec(reader.read('key'));
    const code = reader.looksUp(async () => totpCode((await eventually(key))[1]));
    const edits: Edit[] = [
      ['add-totp', `add-totp --password - <<<"${reader.me.password}" >key`],
      ['123456', code],
    ];
    return { edits, prints: /ada@example.com.*support bot/s };
  },

  async providers(reader) {
    const ollama = reader.outside.keep(await FakeOllama.start());
    ollama.library.add('qwen3:8b');
    void eventually(() => [...ollama.downloads][0]).then(({ finish }) => finish());
    const edits: Edit[] = [
      ...(await anthropic(reader)),
      ['http://gpu-box:11434/v1', ollama.provider.base_url],
      ['$provider', 'Anthropic'],
      ['$model', MODEL],
      [/^covey providers cancel-pull/, 'covey providers pull Ollama --model qwen3:8b --json; $&'],
    ];
    return { edits, prints: /claude-sonnet-5-5.*qwen3:8b/s };
  },

  async running() {
    return { edits: [['covey covey', "covey covey <<<'TABLE migrations'"]], prints: /applied_at/ };
  },

  async schedules(reader) {
    const edits: Edit[] = [
      [word('AGENT'), (await reader.agent('Assistant')).id],
      [word('ID'), idOf('schedules list')],
    ];
    return { edits, prints: /Monday.*Summarise new issues/s };
  },

  async search({ me, outside }) {
    const embedder = outside.keep(await FakeEmbedder.start());
    await me.create('/api/providers', { ...embedder.provider, name: 'OpenAI' });
    return { edits: [['text-embedding-3-small', 'embed-small']], prints: /embed-small/ };
  },

  async sharing(reader) {
    const chat = await reader.chat();
    await reader.agent('Researcher');
    const edits: Edit[] = [
      [word('CHAT'), chat.id],
      [word('EMAIL'), (await newPerson(reader.stack)).email],
      [word('ID'), idOf('share-links list')],
    ];
    return { edits, prints: /owner.*\/shared#/s };
  },

  async skills(reader) {
    const { git, openGit } = reader.outside;
    writeFolder(`${reader.shell.folder}/my-skills`, { 'SKILL.md': skillText('mine') });
    reader.save('pack.zip', zipOf({ 'skills/pdf/SKILL.md': skillText('pdf') }));
    git.commit('skills.git', { 'skills/far/SKILL.md': skillText('far') });
    const edits: Edit[] = [
      ['https://example.com', `http://${openGit.address}`],
      [word('HASH'), git.run('skills.git', 'git rev-parse HEAD')],
    ];
    return { edits, prints: /mine.*pdf.*far/s };
  },

  async sso(reader) {
    const provider = reader.outside.keep(new OpenIdProvider());
    await provider.start((await reader.me.get('/api/sso')).redirect_uri);
    reader.save('secret.txt', provider.client.client_secret);
    const edits: Edit[] = [
      ['https://id.example.com', provider.issuer],
      ['--client-id covey', `--client-id ${provider.client.client_id}`],
    ];
    return { edits, prints: /Acme/ };
  },

  async telegram(reader) {
    return { edits: (await telegram(reader)).edits, prints: /telegram/ };
  },

  async terminals(reader) {
    await reader.project('Site', { Makefile: 'test:\n\t@echo All pass\n' });
    // It wants a terminal, as in e2e/terminals.test.ts.
    return { edits: [[/^covey terminal attach.*/, '']], prints: /All pass.*All pass/s };
  },

  async tools(reader) {
    const chat = await reader.chat();
    const asks = viaUseTool('projects_create', { name: 'Asked for' });
    const approval = await pendingApproval(chat, await startTools({ ...reader, chat }, asks));
    const edits: Edit[] = [
      [word('ID'), approval.id],
      [word('CHAT'), chat.id],
    ];
    return { edits, prints: /projects_create.*Asked for/s };
  },

  async 'web-tools'({ outside }) {
    return {
      edits: [['http://localhost:8888', searxng(outside.site).base_url]],
      prints: /searxng/,
    };
  },

  async webhooks(reader) {
    await reader.agent('Assistant');
    const made = `--json >made; SECRET=$(jq -r .secret made) WEBHOOK_PATH=$(jq -r .webhook_path made)`;
    const edits: Edit[] = [
      ["suggest labels.'", `suggest labels.' ${made}`],
      ['https://example.com/covey', reader.outside.site.put('/covey', serve('text/plain', ''))],
    ];
    return { edits, prints: /Pager/ };
  },

  async workspace(reader) {
    const { id } = await reader.project('Shop', { 'a.py': '# TODO: all' });
    const chat = await reader.chat({ project_id: id });
    const written = { path: 'src/main.c', content: 'int main;\n' };
    const [{ run_id }] = await runTools({ ...reader, chat }, ['write_file', written]);
    reader.save('report.csv', 'a,b\n');
    const edits: Edit[] = [
      [word('CHAT'), chat.id],
      [word('RUN'), run_id],
    ];
    return { edits, prints: /TODO: all.*\+int main;/s };
  },

  async worktrees(reader) {
    await reader.agent('Engineer');
    await reader.project('Web', { Makefile: 'test:\n' });
    await reader.shell.run(
      'covey git init Web; covey git stage Web; covey git commit Web --message First',
    );
    reader.model.next(
      callTools(['write_file', { path: 'login', content: 'Fixed\n' }]),
      say('Done'),
    );
    const edits: Edit[] = [[word('PROJECT'), 'Web'], until('covey tasks get', 'completed')];
    return { edits, prints: /\+Fixed/ };
  },

  // These two restart the services, so they come last.
  async security() {
    return { prints: /key/ };
  },

  async backup() {
    const edits: Edit[] = [[/^covey backup/, 'export COVEY_BACKUP_PASSPHRASE=12345678; $&']];
    return { edits, prints: /team.backup/ };
  },
};
