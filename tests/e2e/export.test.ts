// Exporting a person's data.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { Cli } from '../support/cli.ts';
import { newPerson, newScene, type Person } from '../support/fixtures.ts';
import { run } from '../support/launcher.ts';
import { newLife } from '../support/life.ts';
import { useStack } from '../support/stack.ts';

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

describe("a person's own data, in an export", () => {
  const stack = useStack();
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
});
