// Exporting and erasing a person's data.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { Gate, refuse } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { install, newPackage } from '../support/extensions.ts';
import {
  newAgent,
  newPerson,
  newProvider,
  newScene,
  unique,
  type Person,
} from '../support/fixtures.ts';
import { run } from '../support/launcher.ts';
import { useStack, type Stack } from '../support/stack.ts';
import { decide, pendingApproval, runTool, startTools, viaUseTool } from '../support/tools.ts';
import { addProposal, addTraffic } from '../support/world.ts';
import { fromGitHub } from '../support/webhooks.ts';

/** The file in an export that holds each table's rows. */
const EXPORTED = {
  users: 'account.json',
  sso_identities: 'account.json',
  tokens: 'tokens.json',
  secrets: 'secrets.json',
  git_credentials: 'git-credentials.json',
  git_remotes: 'projects.json',
  mcp_servers: 'mcp-servers.json',
  extensions: 'extensions.json',
  providers: 'providers.json',
  provider_models: 'providers.json',
  agents: 'agents.json',
  agent_models: 'agents.json',
  agent_tools: 'agents.json',
  heartbeats: 'heartbeats.json',
  wakes: 'heartbeats.json',
  agent_versions: 'agent-versions.json',
  projects: 'projects.json',
  terminals: 'terminals.json',
  memories: 'memories.json',
  proposals: 'proposals.json',
  reflections: 'reflection.json',
  missions: 'missions.json',
  milestones: 'missions.json',
  reports: 'missions.json',
  planned_tasks: 'missions.json',
  wave_tasks: 'missions.json',
  graphs: 'work.json',
  nodes: 'work.json',
  blockers: 'work.json',
  swarms: 'swarms.json',
  swarm_overlay: 'swarms.json',
  swarm_members: 'swarms.json',
  swarm_edges: 'swarms.json',
  boards: 'tasks.json',
  tasks: 'tasks.json',
  task_comments: 'task-comments.json',
  workflows: 'workflows.json',
  workflow_acceptances: 'workflow-acceptances.json',
  workflow_runs: 'workflow-runs.json',
  swarm_events: 'swarm-events.json',
  swarm_member_states: 'swarm-members.json',
  schedules: 'schedules.json',
  occurrences: 'schedule-history.json',
  rooms: 'rooms.json',
  room_agents: 'rooms.json',
  room_people: 'rooms.json',
  room_messages: 'room-messages.json',
  room_reactions: 'room-reactions.json',
  chats: 'chats.json',
  messages: 'messages-in-other-chats.json',
  message_attachments: 'messages-in-other-chats.json',
  compactions: 'summaries.json',
  runs: 'runs.json',
  approvals: 'approvals.json',
  attachments: 'attachments.json',
  documents: 'documents.json',
  wiki_pages: 'wiki.json',
  wiki_versions: 'wiki.json',
  shares: 'shares.json',
  share_links: 'share-links.json',
  webhooks: 'webhooks.json',
  webhook_receipts: 'webhook-receipts.json',
  subscriptions: 'subscriptions.json',
  connectors: 'connectors.json',
  identities: 'identities.json',
  notifications: 'notifications.json',
  budgets: 'budgets.json',
  skills: 'skills.json',
  ledger: 'ledger.json',
  audit_log: 'audit.json',
};

const LEFT_OUT = {
  'ways in': ['logins', 'password_links', 'second_factors', 'throttles'],
  "the team's": [
    'installation',
    'migrations',
    'tools',
    'scopes',
    'search_engines',
    'sso',
    'emergency_stop',
    'retention',
    'backup_schedule',
    'embedding_model',
  ],
  'credentials, and what MCP servers said of themselves': [
    'mcp_clients',
    'mcp_connections',
    'mcp_grants',
    'mcp_tools',
  ],
  'sums of the ledger': ['usage_quarters'],
  'where projects may live': ['backends'],
  "an Ollama server's downloads": ['model_pulls'],
  "counts that enforce a swarm's limits": ['swarm_tallies'],
  'how a clone or a push stands': ['git_transfers'],
  'files that skills and extensions share': ['bundles'],
  'the search index, made from the rest': [
    'passages',
    'vocabulary',
    'embeddings',
    'embedding_backlog',
    'indexed_chats',
    'indexed_manual',
  ],
  'how far an agent has read in a room': ['room_seats'],
  'who has been told of workers, which are nodes': ['workers', 'worker_waits'],
  "where a task's work stands, which is itself in the project's repository": ['worktrees'],
  'which passages a turn was shown': ['recalls'],
  'what a hook showed the model in place of an exported message': ['rewrites'],
  'work in progress': ['reservations', 'discarded_folders', 'catch_up', 'terminal_waits'],
  "a chat's messages, on their way in or out": ['inbox', 'conversations', 'deliveries'],
  "a provider's errors, of which a run has the last": ['call_failures'],
};

const FILES = String.raw`mkdir -p deep/er; echo "$MARK" > 'deep/er/né e.txt'; : > empty; echo x > ./-C;
  echo x > 'a\b'; echo x > "$(printf 'bad\377')"; ln -s empty link; echo 'echo hi' > go; chmod +x go;
  head -c 9000000 /dev/urandom > 'big {} "one"'; sha256sum < big*`;

/** Someone with a record of every kind, each holding a marker word, and a colleague. */
async function newLife(stack: Stack) {
  const marker = unique('marker');
  const [ann, bob] = [await newPerson(stack, 'admin'), await newPerson(stack)];
  await ann.patch('/api/me', { name: marker });
  const model = await stack.fakeModel();
  const teamProvider = await newProvider(ann, model);
  const key = unique('key-');
  await newProvider(ann, model, {
    name: marker,
    visibility: 'private',
    api_key: key,
  });
  const agent = await newAgent(ann, teamProvider, {
    instructions: marker,
    visibility: 'team',
  });
  await ann.patch(`/api/agents/${agent.id}`, { description: marker });
  const token = await ann.create('/api/tokens', { name: marker });
  const secret = unique('secret-');
  await ann.create('/api/git-credentials', { url: `git.example.com/${marker}`, token: secret });
  await ann.create('/api/secrets', {
    name: marker,
    value: secret,
    hosts: ['api.example.com'],
  });
  await ann.create('/api/skills', { text: `---\nname: own\ndescription: ${marker}\n---\n` });
  await install(ann, newPackage(marker));
  await ann.create('/api/mcp-servers', { name: 'a', description: marker, command: ['true'] });
  await ann.create('/api/budgets', {
    scope: 'agent',
    scope_id: agent.id,
    period: 'day',
    usd: 50,
  });
  await ann.create('/api/missions', { agent_id: agent.id, goal: marker, draft: true });
  const swarm = await ann.create('/api/swarms', {
    name: 'swarm',
    agents: [{ name: 'a', agent_id: agent.id, config: { instructions: marker } }],
    objects: [{ name: 'gateway', handler: 'gateway' }],
    topology: [],
  });
  await ann.create(`/api/swarms/${swarm.id}/messages`, { to: 'gateway', text: marker });
  const definition = `{name: ${marker}, steps: [{id: ask, approval: '{{input}}'}]}`;
  const workflow = await ann.create('/api/workflows', { definition, visibility: 'team' });
  await ann.expect(200, 'POST', `/api/workflows/${workflow.id}/accept`, { version: 1 });
  await ann.create(`/api/workflows/${workflow.id}/run`, { input: marker });
  const task = await ann.create('/api/tasks', { title: marker, labels: [marker] });
  await ann.create(`/api/tasks/${task.id}/comments`, { text: marker });
  const scheduleInput = { agent_id: agent.id, prompt: marker, every_seconds: 86_400 };
  await stack.sql(
    `INSERT INTO occurrences (id, schedule_id, outcome, reason, due_at, last_due_at, count, manual)
     VALUES (gen_random_uuid(), $1, 'skipped', $2, now(), now(), 1, false)`,
    (await ann.create('/api/schedules', scheduleInput)).id,
    marker,
  );
  await stack.sql(`INSERT INTO sso_identities VALUES ($1, 'issuer', $2)`, ann.id, marker);
  await stack.admin.request('POST', `/api/users/${ann.id}/reset-link`);

  const chat = await Chat.create(ann, agent.id);
  const attachment = await ann.upload(`../${marker}.txt`, marker);
  await chat.ask(marker, { attachment_ids: [attachment.id] });
  const made = await runTool({ model, chat }, 'shell', {
    command: `MARK=${marker}; ${FILES}`,
  });
  const asking = await startTools({ model, chat }, viaUseTool('messages_search', { q: marker }));
  await decide(chat, await pendingApproval(chat, asking), { allow: false });
  await chat.ended(asking);
  await chat.ended((await chat.send('/compact')).run_id);
  await ann.create('/api/share-links', { chat_id: chat.id });

  const botToken = unique('bot-');
  const connector = await ann.create('/api/connectors', {
    kind: 'discord',
    name: "The team's bot",
    agent_id: agent.id,
    credentials: { bot_token: botToken },
    api_base: model.baseUrl,
    enabled: false,
  });
  await addTraffic(stack, connector.id, { userId: ann.id, chatId: chat.id, text: marker });
  await ann.expect(200, 'POST', '/api/heartbeats', { agent_id: agent.id, checklist: marker });
  await ann.expect(200, 'POST', `/api/heartbeats/${agent.id}/pause`);
  await ann.expect(202, 'POST', `/api/heartbeats/${agent.id}/wake`, { text: marker });
  const webhook = await ann.create('/api/webhooks', {
    name: marker,
    scheme: 'github',
    agent_id: agent.id,
    prompt: marker,
    events: ['push'],
  });
  await fromGitHub(stack.nobody, webhook, marker, {});
  const subscription = await ann.create('/api/subscriptions', {
    name: marker,
    url: `${stack.url}/${marker}`,
    events: ['run.failed'],
    enabled: false,
  });

  await ann.create(`/api/documents?name=${marker}.txt`, Buffer.from(marker));
  await ann.create('/api/wiki', { title: marker, text: marker });

  const project = await ann.create('/api/projects', {
    name: marker,
    visibility: 'team',
  });
  await ann.create('/api/terminals', { project_id: project.id, command: `echo ${marker}` });
  const inProject = await Chat.create(ann, agent.id, {
    project_id: project.id,
  });
  await runTool({ model, chat: inProject }, 'write_file', {
    path: 'plan.md',
    content: marker,
  });

  await ann.create('/api/memories', { text: marker });
  await addProposal(stack, ann.id, marker);
  await ann.patch('/api/reflection', { agent_id: agent.id });

  const bobsAgent = await newAgent(bob, teamProvider);
  const bobs = await Chat.create(bob, bobsAgent.id);
  await bob.expect(204, 'POST', '/api/shares', {
    chat_id: bobs.id,
    user_id: ann.id,
    access: 'participate',
  });
  const visit = new Chat(ann, bobs.id);
  await visit.ask(marker, {
    attachment_ids: [(await ann.upload('note.txt', marker)).id],
  });
  model.next(refuse(400));
  await visit.askInVain(marker);
  await bobs.ask('What Bob said');
  const [last] = (await bobs.messages()).slice(-2);
  await bob.create(`${bobs.path}/branches`, { message_id: last.id });

  for (const owner of [ann, bob]) {
    const input = { name: owner === ann ? marker : 'Bob’s', agent_ids: [], user_ids: [ann.id] };
    const room = `/api/rooms/${(await owner.create('/api/rooms', input)).id}`;
    await ann.expect(202, 'POST', `${room}/messages`, { text: marker });
    await ann.expect(200, 'POST', `${room}/reactions`, { number: 1, emoji: '👍' });
  }

  const hidden = [
    webhook.secret,
    subscription.secret,
    key,
    secret,
    botToken,
    token.token,
    ann.password,
    'argon2',
  ];
  const bigHash = /[0-9a-f]{64}/.exec(made.text)![0];
  return {
    marker,
    ann,
    bob,
    model,
    hidden,
    bigHash,
    agent,
    project,
    attachment,
    teamProvider,
    chat,
    bobs,
  };
}

describe("a person's own data", () => {
  const stack = useStack();
  const newBot = useBots(stack);
  let life: Awaited<ReturnType<typeof newLife>>;

  before(async () => {
    life = await newLife(stack);
  });

  /** Saves an export with the command line, and unpacks it. */
  async function exportOf({ token }: Person, ...flags: string[]) {
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
    const folder = mkdtempSync(join(stack.home, 'export-'));
    writeFileSync(`${folder}.zip`, (await cli.exits(0, ['account', 'export', ...flags])).bytes);
    await run('unzip', ['-q', `${folder}.zip`, '-d', folder], {
      env: { ...process.env, LC_ALL: 'C.UTF-8' },
    });
    const text = (path: string) => readFileSync(join(folder, path), 'utf8');
    return { folder, text, json: (path: string) => JSON.parse(text(path)) };
  }

  it('has every table either exported or left out for a reason', async () => {
    const tables = await stack.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`);
    assert.deepEqual(
      tables.map(({ tablename }) => tablename).sort(),
      [...Object.keys(EXPORTED), ...Object.values(LEFT_OUT).flat()].sort(),
      'Add a new table to export_parts.c, erase.c and newLife(), or to LEFT_OUT',
    );
  });

  it('is exported whole, without secrets', async () => {
    const { marker, ann, chat, attachment, project } = life;
    const { folder, text, json } = await exportOf(ann);
    for (const file of Object.values(EXPORTED)) {
      assert.ok(json(file).length > 0, file);
      for (const secret of life.hidden) assert.ok(!text(file).includes(secret), file);
      assert.doesNotMatch(text(file), /sealed|"hash"|What Bob said/, file);
    }
    assert.deepEqual(
      json(`chats/${chat.id}.json`).map((message) => message.text),
      await chat.texts(),
    );
    assert.deepEqual(json(`chats/${chat.id}.json`)[0].attachment_ids, [attachment.id]);
    assert.equal(text(`attachments/${attachment.id}/.._${marker}.txt`), marker);
    assert.equal(json('agents.json')[0].configuration.description, marker);

    const own = join(folder, 'files/own');
    const names = ['-C', 'a_b', 'bad\ufffd', 'big {} "one"', 'deep', 'empty', 'go'];
    assert.deepEqual(readdirSync(own).sort(), names);
    assert.equal(text('files/own/deep/er/né e.txt'), `${marker}\n`);
    const big = readFileSync(join(own, 'big {} "one"'));
    assert.equal(createHash('sha256').update(big).digest('hex'), life.bigHash);
    assert.ok(statSync(join(own, 'go')).mode & 0o100);
    assert.equal(text(`files/projects/${project.id}/${marker}/plan.md`), marker);
    assert.match(text('left-out.txt'), /^files\/own\/link: a link.*\n$/);
    assert.equal((await ann.list('/api/audit?action=account+export')).length, 1);
  });

  it('is exported past any batch, and only to its person', async () => {
    const cleo = await newPerson(stack);
    const { chat } = await newScene(stack, { owner: cleo });
    await stack.sql(
      `INSERT INTO messages (id, chat_id, owner_id, turn, version, role, text)
       SELECT gen_random_uuid(), $1, $2, n / 3, n, 'user', n FROM generate_series(0, 119) n`,
      chat.id,
      cleo.id,
    );
    await stack.sql('INSERT INTO chats (id, owner_id) SELECT gen_random_uuid(), $1 FROM generate_series(1, 120)', cleo.id);
    const ids = (await stack.sql('SELECT id FROM chats WHERE owner_id = $1 ORDER BY id', cleo.id)).map(({ id }) => id);
    const { folder, text, json } = await exportOf(cleo, '--no-files');
    assert.deepEqual(json('chats.json').map(({ id }) => id), ids);
    assert.deepEqual(
      json(`chats/${chat.id}.json`).map((m) => Number(m.text)),
      [...Array(120).keys()],
    );
    for (const file of Object.values(EXPORTED)) assert.ok(!text(file).includes(life.ann.id), file);
    assert.deepEqual(readdirSync(join(folder, 'chats')).sort(), ids.map((id) => `${id}.json`));

    const { token } = await cleo.create('/api/tokens', {
      name: 'Narrow',
      scopes: ['account'],
    });
    await cleo.with({ authorization: `Bearer ${token}` }).refused(403, 'GET', '/api/me/export');
  });

  it('is not exported in part while the sandbox is down, unless that is asked for', async () => {
    await stack.launcher.down('sandbox');
    assert.match(await life.ann.refused(503, 'GET', '/api/me/export'), /without files/);
    assert.equal((await exportOf(life.ann, '--no-files')).json('chats.json').length, 3);
    await stack.launcher.up('sandbox');
    await stack.ready();
  });

  it('is erased, and leaves the team what is theirs', async () => {
    const { marker, ann, bob, bobs, model, project } = life;
    const gate = new Gate();
    model.next(gate.hold());
    const guest = await Chat.create(bob, life.agent.id, {
      project_id: project.id,
    });
    const calls = model.calls.length;
    const { run_id } = await guest.send('In her project');
    await eventually(() => model.calls.length > calls);
    await ann.patch(`/api/projects/${project.id}`, { visibility: 'private' });
    const spent = await stack.admin.get(`/api/usage?user_id=${ann.id}`);
    const folders = [ann.id, project.id].map((id) => join(stack.folders, id));
    assert.ok(folders.every(existsSync));
    await ann.get(`/api/search?q=${marker}`); // has her chats indexed
    const words = `SELECT FROM vocabulary WHERE shelf = shelf_of('chat', $1)`;
    await eventually(async () => (await stack.sql(words, ann.id)).length);

    assert.match(await ann.refused(422, 'POST', '/api/me/erase', { email: ann.email }), /password/);
    await ann.refused(403, 'POST', '/api/me/erase', { password: 'not it' });
    await ann.expect(204, 'POST', '/api/me/erase', { password: ann.password });

    await ann.refused(401, 'GET', '/api/me');
    await ann.browser.refused(401, 'GET', '/api/me');
    await guest.ended(run_id, 'cancelled');
    await stack.sql(`UPDATE discarded_folders SET created_at = '-infinity'`); // skips their wait
    await eventually(() => !folders.some(existsSync), 'her folders to go');
    const dump = await stack.dump();
    const traces = dump
      .split('\n')
      .filter((line) => line.includes(marker) || line.includes(ann.email));
    assert.deepEqual(traces, []);
    assert.ok(!dump.includes(Buffer.from(marker).toString('hex')));
    const naming = dump.split('\nCOPY public.').filter((table) => table.includes(ann.id));
    assert.deepEqual(
      naming.map((table) => table.split(' ')[0]),
      ['audit_log', 'ledger', 'users'],
    );

    assert.deepEqual(await stack.admin.get(`/api/usage?user_id=${ann.id}`), spent);
    const [entry] = await stack.admin.list(`/api/audit?user_id=${ann.id}`);
    assert.deepEqual([entry.action, entry.user_name], ['account erase', 'Erased person']);
    assert.equal(
      (await bob.get(`/api/providers/${life.teamProvider.id}`)).owner_id,
      stack.admin.id,
    );
    assert.equal((await bobs.texts())[0], 'What Bob said');
    await bobs.ask('Still here');
    const restore = await stack.admin.refused(409, 'PATCH', `/api/users/${ann.id}`, {
      active: true,
    });
    assert.match(restore, /erased/);
  });

  it('passes what colleagues have worked in to one of them', async () => {
    const [leaver, watcher, heir] = [await newPerson(stack), await newPerson(stack), await newPerson(stack)];
    const marker = unique('marker');
    const share = (subject: object, user_id: string, access: string) =>
      leaver.expect(204, 'POST', '/api/shares', { ...subject, user_id, access });

    const project_id = (await leaver.create('/api/projects', { name: 'Joint' })).id;
    await share({ project_id }, watcher.id, 'view');
    await share({ project_id }, heir.id, 'participate');
    const task = await heir.create('/api/tasks', { board_id: project_id, title: 'Kept task' });
    await leaver.create(`/api/tasks/${task.id}/comments`, { text: marker });
    await leaver.create('/api/budgets', { scope: 'project', scope_id: project_id, period: 'day', usd: 5 });

    const roomInput = { name: 'Joint', agent_ids: [], user_ids: [heir.id] };
    const room = `/api/rooms/${(await leaver.create('/api/rooms', roomInput)).id}`;
    await leaver.expect(202, 'POST', `${room}/messages`, { text: marker });
    await heir.expect(202, 'POST', `${room}/messages`, { text: 'Kept remark' });

    const agent = await newAgent(stack.admin, life.teamProvider, { visibility: 'team' });
    const chat = await Chat.create(leaver, agent.id);
    await share({ chat_id: chat.id }, watcher.id, 'view');
    await share({ chat_id: chat.id }, heir.id, 'participate');
    const heirs = new Chat(heir, chat.id);
    await heirs.ask('Kept question');
    await chat.ask(marker);
    await leaver.get('/api/search?q=question');
    await eventually(async () => (await stack.sql('SELECT FROM indexed_chats WHERE chat_id = $1', chat.id)).length);

    const write = async (person: Person, name: string, visibility: string) => {
      const definition = `{name: ${name}, steps: [{id: ask, approval: 'Well?'}]}`;
      return `/api/workflows/${(await person.create('/api/workflows', { definition, visibility })).id}`;
    };
    await write(heir, 'read', 'private');
    const [read, unread] = [await write(leaver, 'read', 'team'), await write(leaver, 'unread', 'team')];
    await heir.expect(200, 'POST', `${read}/accept`, { version: 1 });

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    for (const path of [`/api/projects/${project_id}`, room, chat.path, read])
      assert.equal((await heir.get(path)).owner_id, heir.id, path);
    await heir.refused(404, 'GET', unread);
    const news = await heir.list('/api/notifications');
    assert.equal(news.filter(({ text }) => /is now yours/.test(text)).length, 4);
    assert.equal((await watcher.get(`/api/tasks/${task.id}`)).title, 'Kept task');
    assert.deepEqual(await stack.sql('SELECT owner_id FROM budgets WHERE project_id = $1', project_id), [{ owner_id: heir.id }]);
    assert.deepEqual((await heir.list(`${room}/messages`)).map(({ text }) => text), ['Kept remark']);
    await heir.patch(room, { name: 'Mine' });
    assert.equal((await heir.list('/api/search?q=question'))[0].chat_id, chat.id);
    await heirs.ask('And on it goes');
    await stack.admin.refused(404, 'GET', `/api/projects/${project_id}`);

    const dump = await stack.dump();
    assert.ok(!dump.includes(marker));
    const naming = dump.split('\nCOPY public.').filter((table) => table.includes(leaver.id));
    const tables = naming.map((table) => table.split(' ')[0]).filter((name) => name !== 'discarded_folders');
    assert.deepEqual(tables, ['audit_log', 'ledger', 'users']);
  });

  it('passes nothing to someone who has never logged in', async () => {
    const leaver = await newPerson(stack);
    const email = `${unique('invited')}@example.com`;
    await stack.admin.create('/api/users', { email, name: 'Invited', role: 'member', password: unique('password-') });
    const [{ id }] = await stack.sql('SELECT id FROM users WHERE email = $1', email);
    const project_id = (await leaver.create('/api/projects', { name: 'Unseen' })).id;
    await leaver.expect(204, 'POST', '/api/shares', { project_id, user_id: id, access: 'participate' });

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    assert.deepEqual(await stack.sql('SELECT FROM projects WHERE id = $1', project_id), []);
    await stack.admin.delete(`/api/users/${id}`);
  });

  it('is erased by an admin only after deactivation, and never the last admin', async () => {
    const { admin } = stack;
    const dan = await newPerson(stack, 'admin');
    const model = await stack.fakeModel();
    const provider = await newProvider(dan, model);
    const agent = await newAgent(admin, provider);
    await dan.patch(`/api/providers/${provider.id}`, { visibility: 'private' });
    const path = `/api/users/${dan.id}`;
    assert.match(await admin.refused(409, 'POST', `${path}/erase`), /Deactivate/);
    await admin.patch(path, { active: false });
    await admin.expect(204, 'POST', `${path}/erase`);
    const { name, status } = await admin.get(path);
    assert.deepEqual([name, status], ['Erased person', 'erased']);
    for (const list of ['/api/users', '/api/people'])
      assert.ok(!(await admin.list(list)).some(({ id }) => id === dan.id), list);
    await admin.expect(204, 'POST', `${path}/erase`);
    assert.match(await admin.refused(409, 'POST', `${path}/reset-link`), /erased/);
    assert.ok(!(await stack.dump()).includes(model.baseUrl));
    await (await Chat.create(admin, agent.id)).askInVain('With her key?');
    assert.equal(model.calls.length, 0);

    const { password } = admin;
    assert.match(await admin.refused(409, 'POST', '/api/me/erase', { password }), /last/);
  });

  it('is erased by an admin if they are a guest, who is then no longer let in', async () => {
    const { admin } = stack;
    const { id, fake, ask, settled } = await newBot('discord');
    const [leaver, stayer] = [fake.person(), fake.person()];
    const connector = `/api/connectors/${id}`;
    await admin.patch(connector, { allow_senders: [leaver, stayer] });
    await ask(fake.dm(leaver), leaver, 'Parting words');
    await ask(fake.dm(stayer), stayer, 'Lasting words');
    await settled();

    const senders = () => admin.list(`/api/identities?connector_id=${id}`);
    const guest = (await senders()).find(({ sender_id }) => sender_id === leaver);
    await admin.expect(204, 'POST', `/api/users/${guest.user_id}/erase`);
    const dump = await stack.dump();
    assert.ok(!dump.includes('Parting words') && dump.includes('Lasting words'));
    assert.ok(!dump.includes(leaver));
    assert.deepEqual((await admin.get(connector)).allow_senders, [stayer]);
    assert.equal((await senders()).length, 1);
    await admin.refused(404, 'GET', `/api/users/${guest.user_id}`);
  });

  it("leaves the team's connector, with its guests' chats, to another admin", async () => {
    const { admin } = stack;
    const { id, fake, ask, link, settled } = await newBot('telegram');
    const [leaver, guest] = [await newPerson(stack, 'admin'), fake.person()];
    const accounts = [fake.person(), fake.person()];
    for (const sender of accounts) await link(leaver, sender);
    await admin.patch(`/api/connectors/${id}`, { allow_senders: [...accounts, guest] });
    await ask(fake.dm(guest), guest, 'Before');
    await settled();
    await stack.sql('UPDATE connectors SET owner_id = $2 WHERE id = $1', id, leaver.id);

    await leaver.expect(204, 'POST', '/api/me/erase', { password: leaver.password });
    const kept = await stack.sql('SELECT owner_id, sealed_credentials FROM connectors WHERE id = $1', id);
    assert.deepEqual(kept, [{ owner_id: admin.id, sealed_credentials: null }]);
    assert.deepEqual((await admin.get(`/api/connectors/${id}`)).allow_senders, [guest]);
    await admin.patch(`/api/connectors/${id}`, { credentials: fake.input.credentials });
    await ask(fake.dm(guest), guest, 'After');
    assert.equal((await stack.sql('SELECT FROM chats WHERE connector_id = $1', id)).length, 1);
  });

  it("takes a member's connector along", async () => {
    const member = await newPerson(stack);
    const agent = await newAgent(member, life.teamProvider);
    const { id } = await member.create('/api/connectors', { kind: 'discord', agent_id: agent.id });
    await member.expect(204, 'POST', '/api/me/erase', { password: member.password });
    assert.deepEqual(await stack.sql('SELECT FROM connectors WHERE id = $1', id), []);
  });

  it('is erased on their email address if they have no password', async () => {
    const eve = await newPerson(stack, 'viewer');
    await stack.sql('UPDATE users SET password_hash = NULL WHERE id = $1', eve.id);
    await eve.refused(422, 'POST', '/api/me/erase', {
      email: stack.admin.email,
    });
    await eve.expect(204, 'POST', '/api/me/erase', {
      email: eve.email.toUpperCase(),
    });
    await eve.refused(401, 'GET', '/api/me');
  });
});
