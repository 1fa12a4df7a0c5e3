// The fakes that both installations call, and the member's records that lead to them.

import { FakeEmbedder } from '../../fakes/embedder.ts';
import { GuardedServer } from '../../fakes/mcp-oauth.ts';
import { FakeMcpHttp } from '../../fakes/mcp.ts';
import { FakeOllama } from '../../fakes/ollama.ts';
import { refuse } from '../../fakes/scripts.ts';
import { serve, Site as WebSite } from '../../fakes/site.ts';
import { Chat } from '../../support/chat.ts';
import { newAgent, newProvider, unique, type Person } from '../../support/fixtures.ts';
import { GitHost } from '../../support/git.ts';
import type { Stack } from '../../support/stack.ts';
import { runTool } from '../../support/tools.ts';

export async function startFakes() {
  const [web, guarded] = [new WebSite(), new GuardedServer()];
  await web.start();
  await guarded.start(`${web.url}/unused`); // each installation registers its own address
  const git = await new GitHost().start();
  const mcp = await new FakeMcpHttp('modern').start();
  const all = { web, guarded, git, mcp };
  const models = { ollama: await FakeOllama.start(), embedder: await FakeEmbedder.start() };
  const urls = [web.url, guarded.url, guarded.authority.issuer, git.url, mcp.url];
  return {
    ...all,
    ...models,
    env: { ...git.env, COVEY_ALLOW_ADDRESSES: urls.map((url) => new URL(url).host).join() },
    stop: () => Object.values({ ...all, ...models }).forEach((fake) => fake.stop()),
  };
}

export type Fakes = Awaited<ReturnType<typeof startFakes>>;

/** Gives the ids. Unlike a scene's records, nothing uses these up. The owner must be an admin. */
export async function newProps(stack: Stack, owner: Person, fakes: Fakes) {
  const create = async (kind: string, fields: object): Promise<string> =>
    (await owner.create(`/api/${kind}`, { name: unique('prop'), ...fields })).id;

  const model = await stack.fakeModel();
  const agent = await newAgent(owner, await newProvider(owner, model), { visibility: 'team' });
  const chat = await Chat.create(owner, agent.id, { project_id: await create('projects', {}) });
  const edit = await runTool({ model, chat }, 'write_file', { path: 'a', content: 'Hello' });
  model.script = refuse(400);

  await owner.create('/api/git-credentials', { url: `${fakes.git.url}/`, token: fakes.git.token });
  async function newClone() {
    const [repository, id] = [unique('repository'), await create('projects', {})];
    const url = fakes.git.commit(repository, { a: 'Hello' });
    await owner.expect(204, 'POST', `/api/projects/${id}/git/clone`, { url });
    return { id, repository, url };
  }

  const receiver = fakes.web.put('/events', serve('text/plain', 'Thanks'));
  return {
    failingAgent: agent.id as string,
    editingRun: edit.run_id as string,
    ahead: await newClone(),
    behind: await newClone(),
    ollama: await create('providers', { ...fakes.ollama.provider, visibility: 'private' }),
    embedder: await create('providers', fakes.embedder.provider),
    server: await create('mcp-servers', { url: fakes.mcp.url }),
    guardedServer: await create('mcp-servers', { url: fakes.guarded.url }),
    subscription: await create('subscriptions', { url: receiver, events: ['run.cancelled'] }),
  };
}

export type Props = Awaited<ReturnType<typeof newProps>>;
