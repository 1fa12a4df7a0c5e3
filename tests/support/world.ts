// One record of every kind, and a valid request for every operation. A new operation fails the
// access tests until what it needs is added to newWorld().

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refuse } from '../fakes/scripts.ts';
import { Chat } from './chat.ts';
import { open, type Client } from './client.ts';
import { eventually } from './eventually.ts';
import { install, newPackage } from './extensions.ts';
import { newAgent, newProvider, unique, type Person } from './fixtures.ts';
import { packed, skillText } from './skills.ts';
import { settled } from './knowledge.ts';
import type { Stack } from './stack.ts';
import { pendingApproval, startTools, viaUseTool } from './tools.ts';

/** Gives a connector that is not running a linked sender, and a reply that it failed to deliver. */
export async function addTraffic(stack: Stack, connectorId: string, { userId, chatId, text }) {
  const ids = { identities: randomUUID(), deliveries: randomUUID() };
  await stack.sql(
    `WITH i AS (INSERT INTO identities (id, connector_id, sender_id, name, user_id)
       VALUES ($1, $3, '1', $6, $4)),
     v AS (INSERT INTO conversations (id, connector_id, address, is_group, chat_id, identity_id)
       VALUES (gen_random_uuid(), $3, '{}', false, $5, $1) RETURNING id)
     INSERT INTO deliveries (id, connector_id, conversation_id, chat_id, kind, text, status, finished_at)
     SELECT $2, $3, id, $5, 'reply', $6, 'failed', now() FROM v`,
    ...[ids.identities, ids.deliveries, connectorId, userId, chatId, text],
  );
  return ids;
}

/** A memory that awaits the person's review. Gives its id. */
export async function addProposal(stack: Stack, ownerId: string, text: string) {
  const [{ id }] = await stack.sql(
    `INSERT INTO proposals (id, owner_id, text, replaces, fingerprint, source)
     VALUES (gen_random_uuid(), $1, $2, '{}', $2, 'reflection') RETURNING id`,
    ...[ownerId, text],
  );
  return id;
}

/** A file that is only named as a backup is. */
async function addBackup(stack: Stack) {
  const name = `covey-${new Date().toISOString().replace(/[-:]/g, '')}-manual.backup`;
  writeFileSync(join(stack.home, 'backups', name), '');
  return (await stack.admin.list('/api/backups')).find((backup) => backup.name === name);
}

/** The records are private, and each holds a marker word. The owner must be an admin just now. */
export async function newWorld(stack: Stack, owner: Person) {
  const marker = unique('marker');
  const model = await stack.fakeModel();
  const provider = await newProvider(owner, model, { name: marker, visibility: 'private' });
  const agent = await newAgent(owner, provider, { name: marker, visibility: 'private' });
  const chat = await Chat.create(owner, agent.id);
  const attachment = await owner.upload(`${marker}.txt`, marker);
  const token = await owner.create('/api/tokens', { name: marker });
  const invited = await stack.admin.create('/api/invitations', {
    email: `${unique('i')}@example.com`,
  });
  const project = await owner.create('/api/projects', { name: marker });
  await owner.expect(200, 'POST', `/api/folders/${project.id}/file`, { path: 'a', text: marker });
  const secretInput = { name: marker, value: 'a secret value', hosts: ['api.example.com'] };
  const secret = await owner.create('/api/secrets', secretInput);
  const gitCredentialInput = { url: `https://git.example.com/${marker}`, token: 'a token' };
  const engineInput = { kind: 'searxng', base_url: model.baseUrl };
  const engine = await owner.create('/api/search-engines', engineInput);
  await chat.ask(marker, { attachment_ids: [attachment.id] });
  model.next(refuse(400));
  const run = await chat.askInVain(marker);
  const [message] = await chat.messages();
  const parked = await Chat.create(owner, agent.id);
  const asks = viaUseTool('messages_search', { q: marker });
  const approval = await pendingApproval(parked, await startTools({ model, chat: parked }, asks));

  const link = await owner.create('/api/share-links', { chat_id: chat.id });
  const budgetInput = { scope: 'agent', scope_id: agent.id, period: 'day', usd: 100 };
  const budget = await owner.create('/api/budgets', budgetInput);
  // Without credentials, it calls nobody.
  const connectorInput = { kind: 'discord', agent_id: agent.id };
  const connector = await owner.create('/api/connectors', connectorInput);
  const traffic = { userId: owner.id, chatId: chat.id, text: marker };
  const webhookInput = { name: marker, scheme: 'github', agent_id: agent.id, prompt: marker };
  const webhook = await owner.create('/api/webhooks', webhookInput);
  // Nor does this, which is off.
  const subscriptionInput = {
    name: marker,
    url: `http://localhost:${stack.port}/`,
    events: ['run.failed'],
    enabled: false,
  };
  const subscription = await owner.create('/api/subscriptions', subscriptionInput);

  const missionInput = { agent_id: agent.id, goal: marker, draft: true, budget: { usd: 0 } };
  const mission = await owner.create('/api/missions', { ...missionInput, waves: {} });
  const scheduleInput = { agent_id: agent.id, prompt: marker, every_seconds: 86_400 };
  const schedule = await owner.create('/api/schedules', scheduleInput);

  await owner.expect(200, 'POST', '/api/heartbeats', { agent_id: agent.id, checklist: marker });

  // With a provider of its own, so that the other can be deleted.
  const unshared = { visibility: 'private' };
  const lead = await newAgent(owner, await newProvider(owner, model, unshared), unshared);

  // From a chat of its own, which its result then goes to.
  const sender = await Chat.create(owner, agent.id);
  const workerInput = { chat_id: sender.id, task: marker };
  const [worker] = (await owner.create('/api/workers', workerInput)).items;
  await eventually(async () => (await sender.messages()).length === 2, "the worker's result");

  const skillFiles = packed({ 'SKILL.md': skillText(marker), notes: marker });
  const [skill] = (await owner.create('/api/skills/import?name=a', skillFiles)).items;
  const document = await owner.create(`/api/documents?name=${marker}.txt`, Buffer.from(marker));
  const page = await owner.create('/api/wiki', { title: marker, text: marker });

  const extension = await install(
    owner,
    newPackage(`x${marker}`, {
      tools: { ping: '"pong"' },
      manifest: { panels: [{ name: 'main', title: 'Main', file: 'server.jq' }] },
    }),
  );

  const roomInput = { name: marker, agent_ids: [agent.id], unaddressed: 'nobody' };
  const room = await owner.create('/api/rooms', roomInput);
  // Once a connector routes to a room, an agent on a member's own provider may not be put in it.
  const routedRoom = await owner.create('/api/rooms', { ...roomInput, name: `${marker} 2` });
  await owner.expect(202, 'POST', `/api/rooms/${room.id}/messages`, { text: marker });

  // It is off, and its command would only exit.
  const serverInput = { name: marker.toLowerCase(), command: ['true'], enabled: false };
  const server = await owner.create('/api/mcp-servers', serverInput);

  const swarmInput = {
    name: marker,
    agents: [{ name: 'a', agent_id: agent.id }],
    objects: [{ name: 'b', handler: 'metrics' }],
  };
  const swarm = await owner.create('/api/swarms', swarmInput);

  const flow = (name: string) => `{name: ${name}, steps: [{id: ask, approval: ${marker}}]}`;
  const workflow = await owner.create('/api/workflows', { definition: flow(marker) });
  const workflowRun = await owner.create(`/api/workflows/${workflow.id}/run`, {});
  const asked = (await owner.list('/api/workflow-approvals')).find(
    ({ run_id }) => run_id === workflowRun.id,
  );

  const terminal = await owner.create('/api/terminals', { project_id: project.id, name: marker });

  // No engine is at this socket.
  const backendInput = { kind: 'container', url: `unix://${stack.home}/no-engine` };
  const backend = await stack.admin.create('/api/backends', { ...backendInput, name: unique('b') });

  const ids = {
    backends: backend.id,
    terminals: terminal.id,
    workflows: workflow.id,
    'workflow-runs': workflowRun.id,
    'workflow-approvals': asked.id,
    swarms: swarm.id,
    skills: skill.id,
    'mcp-servers': server.id,
    extensions: extension.id,
    backups: (await addBackup(stack)).id,
    memories: (await owner.create('/api/memories', { text: marker })).id,
    proposals: await addProposal(stack, owner.id, marker),
    documents: document.id,
    wiki: page.id,
    rooms: room.id,
    workers: worker.id,
    heartbeats: agent.id,
    missions: mission.id,
    tasks: (await owner.create('/api/tasks', { title: marker })).id,
    boards: owner.id,
    schedules: schedule.id,
    webhooks: webhook.id,
    subscriptions: subscription.id,
    connectors: connector.id,
    ...(await addTraffic(stack, connector.id, traffic)),
    'share-links': link.id,
    budgets: budget.id,
    providers: provider.id,
    agents: agent.id,
    chats: chat.id,
    attachments: attachment.id,
    tokens: token.id,
    projects: project.id,
    secrets: secret.id,
    'git-credentials': (await owner.create('/api/git-credentials', gitCredentialInput)).id,
    'search-engines': engine.id,
    runs: run.id,
    messages: message.id,
    approvals: approval.id,
    users: invited.id,
  };
  const [conversation] = await stack.sql(
    'SELECT id FROM conversations WHERE chat_id = $1',
    chat.id,
  );
  const inputs = {
    waves: { agent_id: agent.id },
    conversation_id: conversation.id,
    workflow_id: workflow.id,
    ids: [terminal.id],
    provider_id: provider.id,
    agent_id: agent.id,
    message_id: message.id,
    run_id: run.id,
    chat_id: chat.id,
    project_id: project.id,
    connector_id: connector.id,
    room_id: routedRoom.id,
    agent_ids: [agent.id],
    attachment_ids: [attachment.id],
    agents: swarmInput.agents,
    board_id: owner.id,
    scope_id: agent.id,
    reports_to: lead.id,
    subject_id: chat.id,
    heartbeat: { conversation_id: conversation.id },
    version: 1,
    path: 'a',
    model: model.ids[0],
    kind: 'scripted',
    text: 'Hello',
    name: unique('name'),
    email: `${unique('new')}@example.com`,
    role: 'member',
    token: 'spent',
    password: 'a long password',
    current_password: owner.password,
    new_password: owner.password,
    code: '000000',
    q: marker,
    line: 1,
    symbol: 'a',
    allow: false,
  };
  // Where the required fields are not enough. For a GET, this is its query.
  const bodies = {
    get skills_create() {
      return { text: skillText(unique('skill')) };
    },
    get workflows_create() {
      return { definition: flow(unique('flow')) };
    },
    get backends_create() {
      return { ...backendInput, name: unique('backend') };
    },
    workflows_check: { definition: flow('checked') },
    files_save: { path: 'b', text: 'Hello' },
    files_mkdir: { path: 'c' },
    files_move: { path: 'b', to: 'd' },
    files_remove: { path: 'd' },
    skills_file: { path: 'notes' },
    skills_draft: { chat_id: chat.id, focus: skillText('echoed') },
    'skills_import-git': { url: `http://localhost:${stack.port}/`, commit: 'no commit' },
    documents_fetch: { url: model.baseUrl },
    wiki_create: { title: unique('title'), text: 'Hello' },
    'mcp-servers_create': { ...serverInput, name: unique('name') },
    'mcp-servers_finish-login': { state: 'spent' },
    'mcp-servers_call': { tool: 'none' },
    tasks_create: { title: 'Hello' },
    plans_preview: { text: '- Hello' },
    plans_import: { text: '- Hello' },
    missions_create: missionInput,
    swarms_create: swarmInput,
    swarms_send: { to: 'b', text: 'Hello' },
    swarms_overlay: { ops: [] },
    swarms_scale: { base_name: 'a', target_count: 1 },
    schedules_create: scheduleInput,
    extensions_create: { digest: extension.digest },
    extensions_upgrade: { digest: extension.digest },
    extensions_panel: { name: 'main' },
    extensions_call: { tool: 'ping' },
    workers_spawn: workerInput,
    terminals_create: { project_id: project.id, command: 'true' },
    terminals_run: { command: 'true', wait_seconds: 0 },
    terminals_send: { text: '', ready_seconds: 0 },
    terminals_type: { keys: '' },
    terminals_resize: { columns: 80, rows: 24 },
    terminals_wait: { ids: [terminal.id], wait_seconds: 0 },
    schedules_describe: { cron: '@daily' },
    budgets_create: budgetInput,
    connectors_create: connectorInput,
    rooms_react: { number: 1, emoji: '👍' },
    webhooks_create: webhookInput,
    subscriptions_create: subscriptionInput,
    deliveries_list: { connector_id: connector.id },
    shares_list: { chat_id: chat.id },
    shares_set: { chat_id: chat.id, team: true, access: 'none' },
    'share-links_open': { token: link.link_path.split('#')[1] },
    account_erase: { password: owner.password },
    openai_complete: { model: marker, messages: [{ role: 'user', content: 'Hello' }] },
    providers_test: { provider_id: provider.id, model: model.ids[0] },
    providers_discover: { provider_id: provider.id },
    secrets_create: { ...secretInput, name: unique('name') },
    'git-credentials_create': gitCredentialInput,
    git_commit: { message: 'Hello' },
    git_switch: { branch: 'other', create: true },
    git_clone: { url: 'ssh://no.transfer' },
    'git_set-remote': { url: 'ssh://no.transfer' },
    'search-engines_create': engineInput,
    links_inspect: { token: invited.link_path },
    links_redeem: { token: invited.link_path, password: inputs.password },
    'account_add-totp': { password: owner.password },
    'account_remove-totp': { password: owner.password },
    tools_mcp: { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    manual_read: { page: 'search' },
    messages_send: { text: 'Hello' },
  };
  await settled(owner, document);
  return { owner, marker, model, chat, ids, inputs, bodies };
}

export type World = Awaited<ReturnType<typeof newWorld>>;

export function pick(values: object, name: string) {
  assert.ok(name in values, `Add "${name}" to newWorld()`);
  return values[name];
}

/** The schema of an operation's JSON body or, if it has none, of its query. */
export function inputSchema({ requestBody, parameters = [] }) {
  const query = parameters.filter((parameter) => parameter['in'] === 'query');
  return (
    requestBody?.content['application/json']?.schema ?? {
      properties: Object.fromEntries(query.map(({ name, schema }) => [name, schema])),
      required: query.filter(({ required }) => required).map(({ name }) => name),
    }
  );
}

/** The smallest valid input for an operation. */
export function inputFor(operation, { inputs, bodies }: World) {
  const { required = [] } = inputSchema(operation);
  return (
    bodies[operation.operationId] ??
    Object.fromEntries(required.map((name) => [name, pick(inputs, name)]))
  );
}

/** The kind of record that the path names by its id, if it does. */
export const kindOf = ({ path }) =>
  /([\w-]+)\/\{id\}/.exec(
    path.replace('/hooks/', '/connectors/').replace('/folders/', '/projects/'),
  )?.[1];

const streamsOnly = (operation) =>
  Object.keys(operation.responses[200]?.content ?? {}).join() === 'text/event-stream';

export function uploadFor({ operationId }) {
  if (operationId.startsWith('swarms_'))
    return Buffer.from('{name: a, objects: [{name: a, handler: metrics}]}');
  return Buffer.from(operationId === 'skills_import' ? skillText(unique('skill')) : 'Hello');
}

/** Calls an operation on this world's records. */
export async function attempt(
  client: Client,
  operation,
  world: World,
  input = inputFor(operation, world),
) {
  const { method, requestBody } = operation;
  const path = operation.path.replace('{id}', () => pick(world.ids, kindOf(operation)!));
  if (requestBody?.content['application/json']) return client.request(method, path, input);

  const target = `${path}?${new URLSearchParams(input)}`;
  if (!streamsOnly(operation))
    return client.request(method, target, requestBody && uploadFor(operation));
  const response = await open(client.url + target, method, client.headers);
  response.destroy();
  return { status: response.statusCode!, text: '' };
}
