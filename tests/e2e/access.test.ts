// Every operation, called by a stranger, a viewer, another member and an admin. The tests are
// generated from the OpenAPI document, so a new operation is covered without anyone remembering.
// The tables below list the exceptions; whatever they do not name is held to the strictest rule.

import assert from 'node:assert/strict';
import { before, describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { newAgent, newPerson, unique, type Person } from '../support/fixtures.ts';
import { Listener } from '../support/listener.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import {
  attempt,
  inputFor,
  inputSchema,
  kindOf,
  newWorld,
  pick,
  type World,
} from '../support/world.ts';

const ROLES = ['public', 'viewer', 'member', 'admin'];
const PEOPLE = ROLES.slice(1);

/** Kinds of record that are the team's business, which any admin manages. */
const MANAGED = ['users', 'search-engines', 'budgets', 'backups', 'backends'];

/** Those that every admin manages if an admin made them, as here. */
const MANAGED_AMONG_ADMINS = ['connectors', 'identities', 'deliveries'];

/** What a chat, an agent and a project that are shared to view let one read. */
const VIEWABLE = [
  'terminals',
  'chats',
  'messages',
  'runs',
  'attachments',
  'agents',
  'projects',
  'budgets',
  'deliveries',
];
const OWNER_ONLY_READS = ['agents_versions'];

/** Writes that name a record shared to view, and touch only what is the caller's. */
const HARMLESS = [
  'grants_withdraw',
  'terminals_wait ids',
  'chats_create project_id',
  'plans_preview project_id',
  'missions_create project_id',
  'workflows_run project_id',
  'schedules_create project_id',
  'schedules_update project_id',
  'webhooks_create project_id',
  'webhooks_update project_id',
];

/** Ids that the schema leaves optional, because another may stand in for them. */
const NEEDED = {
  connectors_create: ['agent_id'],
  schedules_create: ['agent_id'],
  webhooks_create: ['agent_id'],
};

/** Ids that name nothing private. */
const OPEN_IDS = ['user_id', 'user_ids', 'through'];

/** What a valid request cannot succeed at here. */
const REFUSED = {
  setup_finish: [403, 409],
  account_login: [401],
  reflection_run: [200, 409],
  'account_confirm-totp': [422],
  extensions_review: [422],
  extensions_create: [409],
  identities_inspect: [404],
  identities_link: [404],
  embeddings_set: [422], // the provider is private
  'workflow-runs_retry': [200, 409],
  hooks_receive: [409],
  tasks_retry: [409],
  edits_get: [404], // the run changed no files; workspace.test.ts has one that did
  edits_diff: [404],
  edits_undo: [404],
  edits_redo: [404],
  'mcp-servers_call': [422],
  webhooks_receive: [401],
  rooms_leave: [409], // it is the caller's own
  subscriptions_ping: [409],
  'mcp-servers_connect': [409],
  'mcp-servers_connection': [409],
  'mcp-servers_disconnect': [409],
  'mcp-servers_set-client': [409],
  'mcp-servers_finish-login': [404],
  'skills_import-git': [422],
  // The provider is not Ollama.
  'providers_local-models': [409],
  'providers_remove-model': [409],
  providers_pull: [409],
  providers_pulls: [409],
  'providers_cancel-pull': [409],
  // The project has no remote, and nothing to commit.
  git_clone: [422],
  'git_set-remote': [422],
  git_commit: [409],
  git_fetch: [409],
  git_pull: [409],
  git_push: [409],
};

const LAST = ['account_password', 'account_logout', 'account_erase'];

const rank = ({ operationId, method }) =>
  LAST.indexOf(operationId) * 3 + ({ GET: 0, DELETE: 2 }[method] ?? 1);

const isOpenTo = (role: string) => (operation) =>
  ROLES.indexOf(operation['x-access']) <= ROLES.indexOf(role);

const idFields = (operation) =>
  Object.entries(inputSchema(operation).properties)
    .filter(
      ([name, schema]) => JSON.stringify(schema).includes('"uuid"') && !OPEN_IDS.includes(name),
    )
    .map(([name]) => name);

const valueFor = (field: string, { inputs }: World) =>
  field === 'fallbacks'
    ? [{ provider_id: inputs.provider_id, model: inputs.model }]
    : pick(inputs, field);

describe('access', () => {
  const stack = useStack();
  const operations = () => stack.nobody.contract.operations;
  const callers: Record<string, World> = {};
  let owner: Person;
  let world: World;

  /** Only an admin can make everything, so the person is one for a moment. */
  async function worldAs(role: string, person: Person) {
    await stack.admin.patch(`/api/users/${person.id}`, { role: 'admin' });
    const made = await newWorld(stack, person);
    await stack.admin.patch(`/api/users/${person.id}`, { role });
    if (role === 'member')
      made.ids.budgets = (await person.create('/api/budgets', made.bodies.budgets_create)).id;
    return made;
  }

  /** Insists that the work changes nothing of this world's, and has its model called for nothing. */
  async function leavesAlone({ owner, ids, inputs, model }: World, work: () => Promise<void>) {
    const paths = [
      ...Object.entries(ids).map(([kind, id]) => `/api/${kind}/${id}`),
      ...['chat_id', 'agent_id', 'project_id'].map((key) => `/api/shares?${key}=${inputs[key]}`),
      `/api/chats/${ids.chats}/messages`,
      '/api/share-links',
    ];
    const look = async () => [
      model.calls.length,
      await Promise.all(paths.map((p) => owner.get(p))),
    ];
    const before = await look();
    await work();
    assert.deepEqual(await look(), before);
  }

  before(async () => {
    owner = await newPerson(stack, 'admin');
    world = await newWorld(stack, owner);
    for (const role of PEOPLE) callers[role] = await worldAs(role, await newPerson(stack));
  });

  it('declares a level and a name for every operation, and few are public', () => {
    for (const { operationId, summary, tags, 'x-access': access } of operations()) {
      assert.ok(ROLES.includes(access) && summary, operationId);
      assert.match(operationId, RegExp(`^${tags[0]}_[a-z-]+$`));
    }
    const open = operations().filter((operation) => operation['x-access'] === 'public');
    assert.deepEqual(open.map(({ operationId }) => operationId).sort(), [
      'account_login',
      'account_logout',
      'health_show',
      'hooks_receive',
      'links_inspect',
      'links_redeem',
      'setup_finish',
      'setup_status',
      'share-links_open',
      'sso_callback',
      'sso_offer',
      'sso_start',
      'webhooks_receive',
    ]);
  });

  it('refuses every operation to anyone below its level', () =>
    leavesAlone(world, async () => {
      for (const operation of operations())
        for (const role of ROLES.filter((role) => !isOpenTo(role)(operation))) {
          const { status } = await attempt(callers[role]?.owner ?? stack.nobody, operation, world);
          assert.equal(status, role === 'public' ? 401 : 403, operation.operationId);
        }
    }));

  it('lets a viewer write to nothing but their own account, and what they have shared', () => {
    const writes = operations().filter((op) => op['x-access'] === 'viewer' && op.method !== 'GET');
    const others = writes.filter(({ tags }) => !['account', 'tokens'].includes(tags[0]));
    assert.deepEqual(others.map(({ operationId }) => operationId).sort(), [
      'identities_unlink',
      'notifications_read',
      'share-links_delete',
      'shares_set',
      'tools_mcp',
    ]);
  });

  for (const role of ROLES)
    it(`lets the ${role} level do all that is open to it, and see nothing of another's`, async () => {
      const person = await newPerson(stack);
      const client = role === 'public' ? stack.nobody : person.browser;
      const fresh = () => worldAs(role === 'public' ? 'viewer' : role, person);
      let own = await fresh();

      async function call(operation) {
        const name = operation.operationId;
        if (name === 'providers_delete')
          await person.request('DELETE', `/api/agents/${own.ids.agents}`);
        if (name === 'users_erase')
          await person.request('PATCH', `/api/users/${own.ids.users}`, { active: false });
        const caller =
          name === 'account_erase' ? await client.logIn(person.email, person.password) : client;
        const { status, text } = await attempt(caller, operation, own);
        if (name === 'stop_engage') await person.delete('/api/stop');
        assert.ok(!text.includes(world.marker), name);
        assert.ok(role === 'admin' || !text.includes(world.ids.connectors), name);
        return { ok: REFUSED[name]?.includes(status) ?? status < 400, text };
      }

      const open = operations().filter(isOpenTo(role));
      for (const operation of open.sort((a, b) => rank(a) - rank(b))) {
        if ((await call(operation)).ok) continue;
        own = await fresh(); // an earlier operation may have used up what this one needs
        const { ok, text } = await call(operation);
        assert.ok(ok, `${operation.operationId} gave ${text}`);
      }
    });

  for (const isShared of [false, true])
    describe(`someone's records, ${isShared ? 'shared to view' : 'private'}`, () => {
      let theirs: World;

      before(async () => {
        theirs = await newWorld(stack, owner);
        const { chat_id, agent_id, project_id } = theirs.inputs;
        for (const { owner: caller } of isShared ? Object.values(callers) : [])
          for (const subject of [{ chat_id }, { agent_id }, { project_id }])
            await share(owner, subject, caller, 'view');
      });

      function expectedByPath(operation) {
        if (!isShared || !VIEWABLE.includes(kindOf(operation)!)) return [404];
        if (HARMLESS.includes(operation.operationId)) return [204];
        const reads =
          operation.method === 'GET' && !OWNER_ONLY_READS.includes(operation.operationId);
        if (reads && operation.tags[0] === 'edits') return REFUSED[operation.operationId] ?? [200];
        return reads ? [200] : [403, 404, 422];
      }

      for (const role of PEOPLE) {
        const open = () => operations().filter(isOpenTo(role));

        it(`are ${isShared ? 'only read' : 'missing'} in the paths of another ${role}`, () =>
          leavesAlone(theirs, async () => {
            const byId = open().filter((op) => kindOf(op) && op['x-access'] !== 'public');
            assert.ok(byId.length > 15);
            for (const operation of byId) {
              const isManaged = [...MANAGED, ...MANAGED_AMONG_ADMINS].includes(kindOf(operation)!);
              if (role === 'admin' && isManaged) continue;
              const { status, text } = await attempt(callers[role].owner, operation, theirs);
              const what = `${operation.operationId} gave ${status} ${text}`;
              assert.ok(expectedByPath(operation).includes(status), what);
            }
          }));

        // One id at a time, in a request that works with the caller's own.
        it(`are of no use in the input of another ${role}`, () =>
          leavesAlone(theirs, async () => {
            const own = callers[role];
            for (const operation of open())
              for (const field of idFields(operation)) {
                if (operation.operationId === 'embeddings_set') continue; // see search.test.ts
                if (field === 'backend_id') continue; // nobody's record: see backends.test.ts
                const required =
                  NEEDED[operation.operationId] ?? inputSchema(operation).required ?? [];
                const input = { ...inputFor(operation, own) };
                for (const id of idFields(operation)) if (!required.includes(id)) delete input[id];
                const withIdOf = (source: World) =>
                  attempt(own.owner, operation, own, {
                    ...input,
                    ...(input.name && { name: unique('name') }),
                    ...(input.title && { title: unique('title') }),
                    [field]: valueFor(field, source),
                  });

                const name = `${operation.operationId} ${field}`;
                const [control, { status, text }] = [await withIdOf(own), await withIdOf(theirs)];
                const isRefused = REFUSED[operation.operationId]?.includes(control.status);
                assert.ok(control.status < 400 || isRefused, `${name} gave ${control.text}`);
                const isManaged = role === 'admin' && name === 'identities_list connector_id';
                assert.ok(isShared || isManaged || !text.includes(theirs.marker), name);
                const mayWork =
                  operation.method === 'GET' ||
                  (isShared && HARMLESS.includes(name)) ||
                  (role === 'admin' && MANAGED.includes(operation.tags[0]));
                assert.ok(mayWork || [403, 404, 422].includes(status), `${name} gave ${status}`);
              }
            if (role === 'viewer') return;
            const byName = theirs.bodies.openai_complete;
            const { status } = await own.owner.request('POST', '/v1/chat/completions', byName);
            assert.ok([403, 404].includes(status), `/v1 gave ${status}`);
          }));
      }
    });

  it("lets every admin manage an admin's connector, and none a member's", async () => {
    for (const kind of MANAGED_AMONG_ADMINS) {
      await stack.admin.get(`/api/${kind}/${world.ids[kind]}`);
      await stack.admin.refused(404, 'GET', `/api/${kind}/${callers.member.ids[kind]}`);
    }
  });

  it("tells nobody else of a person's chats as they change", async () => {
    const stranger = await newPerson(stack);
    const provider = await stranger.create('/api/providers', { kind: 'scripted' });
    const agent = await newAgent(stranger, provider);
    const listener = await Listener.start(stranger, '/api/events');
    await world.chat.ask('Something private');
    const own = await Chat.create(stranger, agent.id);
    await listener.until('chat');
    assert.deepEqual(listener.of('chat'), [{ id: own.id }]);
  });

  it('answers a malformed or unknown id with 404', async () => {
    for (const id of [
      'x',
      '0',
      "1'%20OR%20'1",
      '%E2%82%AC',
      '00000000-0000-4000-8000-000000000000',
    ])
      for (const operation of operations().filter(({ path }) => path.includes('{id}'))) {
        const path = operation.path.replace('{id}', id);
        const { status } = await attempt(owner, { ...operation, path }, world);
        assert.equal(status, 404, `${operation.operationId} with ${id}`);
      }
  });

  it('refuses an unknown field, or a value of the wrong type, by name', async () => {
    for (const operation of operations().filter(({ path }) => path.startsWith('/api/'))) {
      const schema = operation.requestBody?.content['application/json']?.schema;
      if (!schema) continue;
      for (const field of [...Object.keys(schema.properties), 'surplus']) {
        const bad = { ...inputFor(operation, world), [field]: [[1.5]] };
        const { status, text } = await attempt(owner, operation, world, bad);
        assert.ok(status === 422 && text.includes(field), `${operation.operationId}: ${text}`);
      }
    }
  });
});
