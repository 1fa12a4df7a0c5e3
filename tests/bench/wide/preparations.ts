// What an operation needs beyond a scene's records, if it is to do its work and not be refused.

import { eventually } from '../../support/eventually.ts';
import { newPackage, review } from '../../support/extensions.ts';
import { unique, type Person } from '../../support/fixtures.ts';
import { totpCode } from '../../support/totp.ts';
import { githubHeaders } from '../../support/webhooks.ts';
import type { Scene } from './site.ts';

/** How the call then differs from the usual one. */
export interface Prepared {
  /** For its path. */
  id?: string;
  input?: object;
  upload?: Buffer;
  headers?: Record<string, string>;
}

type Preparation = (scene: Scene, caller: Person) => Prepared | void | Promise<Prepared | void>;

const untilFailed = (owner: Person, path: string) =>
  eventually(async () => (await owner.get(path)).status === 'failed', `${path} to fail`);

const editingRun = ({ props }: Scene) => ({ id: props.editingRun });

/** Does the opposite first. That is refused if it has been done already. */
const editsAfter = (verb: string) => async (scene: Scene) => {
  await scene.member.request('POST', `/api/runs/${scene.props.editingRun}/${verb}`, {});
  return editingRun(scene);
};

const inClone = ({ props }: Scene) => ({ id: props.ahead.id });

const git = ({ member, props }: Scene, verb: string, body = {}) =>
  member.request('POST', `/api/projects/${props.ahead.id}/git/${verb}`, body);

async function stageFile(scene: Scene) {
  const { id } = scene.props.ahead;
  const file = { path: unique('file'), text: 'Hello' };
  await scene.member.expect(200, 'POST', `/api/folders/${id}/file`, file);
  await git(scene, 'stage');
  return { id, input: { message: 'Hello' } };
}

function commitElsewhere({ fakes, props: { behind } }: Scene) {
  fakes.git.commit(behind.repository, { [unique('file')]: 'Hello' });
  return { id: behind.id };
}

const atOllama = ({ props }: Scene, model?: string) => ({
  id: props.ollama,
  input: model ? { model } : {},
});

function inLibrary(scene: Scene) {
  scene.fakes.ollama.downloads.forEach((download) => download.finish()); // only four may be open
  const model = `${unique('model')}:latest`;
  scene.fakes.ollama.library.add(model);
  return atOllama(scene, model);
}

const guardedServer = ({ props }: Scene) => ({ id: props.guardedServer });

export const PREPARATIONS: Record<string, Preparation> = {
  providers_delete: async ({ member, world }) =>
    void (await member.request('DELETE', `/api/agents/${world.ids.agents}`)),
  users_erase: async ({ admin, world }) =>
    void (await admin.request('PATCH', `/api/users/${world.ids.users}`, { active: false })),

  edits_get: editingRun,
  edits_diff: editingRun,
  edits_undo: editsAfter('redo'),
  edits_redo: editsAfter('undo'),

  git_status: inClone,
  git_log: inClone,
  git_branches: inClone,
  git_commit: stageFile,
  git_fetch: commitElsewhere,
  git_pull: commitElsewhere,
  'git_set-remote': ({ props: { ahead } }) => ({ id: ahead.id, input: { url: ahead.url } }),
  async git_push(scene) {
    await git(scene, 'commit', (await stageFile(scene)).input);
    return inClone(scene);
  },
  async git_clone(scene) {
    const { id } = await scene.member.create('/api/projects', { name: unique('project') });
    return { id, input: { url: scene.props.behind.url } };
  },

  'providers_local-models': (scene) => atOllama(scene),
  providers_pulls: (scene) => atOllama(scene),
  providers_pull: inLibrary,
  async 'providers_cancel-pull'(scene) {
    const pull = inLibrary(scene);
    await scene.member.request('POST', `/api/providers/${pull.id}/pulls`, pull.input);
    return pull;
  },
  'providers_remove-model'(scene) {
    scene.fakes.ollama.installed.add('tiny:latest');
    return atOllama(scene, 'tiny:latest');
  },
  embeddings_set: ({ props }) => ({ input: { provider_id: props.embedder, model: 'embed-small' } }),

  'mcp-servers_call': ({ props }) => ({ id: props.server, input: { tool: 'whoami' } }),
  'mcp-servers_connect': guardedServer,
  'mcp-servers_connection': guardedServer,
  'mcp-servers_disconnect': guardedServer,
  'mcp-servers_set-client': guardedServer,

  extensions_review: () => ({ upload: newPackage(unique('x')) }),
  extensions_create: async ({ member }) => ({
    input: { digest: (await review(member, newPackage(unique('x')))).digest },
  }),

  subscriptions_ping: ({ props }) => ({ id: props.subscription }),
  async webhooks_receive({ member, world }) {
    const fields = { ...world.bodies.webhooks_create, name: unique('webhook') };
    const { id, secret } = await member.create('/api/webhooks', fields);
    return { id, upload: Buffer.from('{}'), headers: githubHeaders(secret, 'push', '{}') };
  },

  async tasks_retry({ member, props }) {
    const task = { title: 'Hi', agent_id: props.failingAgent, status: 'queued', max_attempts: 1 };
    const { id } = await member.create('/api/tasks', task);
    await untilFailed(member, `/api/tasks/${id}`);
    return { id };
  },
  async 'workflow-runs_retry'({ member, world }) {
    const { id } = await member.create(`/api/workflows/${world.ids.workflows}/run`, {});
    const asked = (await member.pages('/api/workflow-approvals')).flat();
    const approval = asked.find(({ run_id }) => run_id === id);
    await member.request('POST', `/api/workflow-approvals/${approval.id}/reject`, {});
    await untilFailed(member, `/api/workflow-runs/${id}`);
    return { id };
  },
  async rooms_leave({ admin, member, props }) {
    const room = { name: unique('room'), agent_ids: [props.failingAgent], user_ids: [member.id] };
    return { id: (await admin.create('/api/rooms', room)).id };
  },
  async 'account_confirm-totp'(_, { browser, password }) {
    const { secret } = await browser.expect(200, 'POST', '/api/me/totp', { password });
    return { input: { code: totpCode(secret) } };
  },
};
