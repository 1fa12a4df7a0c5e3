// A person whose data is to be exported or erased.

import { refuse } from '../fakes/scripts.ts';
import { Chat } from './chat.ts';
import { install, newPackage } from './extensions.ts';
import { newAgent, newPerson, newProvider, unique } from './fixtures.ts';
import type { Stack } from './stack.ts';
import { decide, pendingApproval, runTool, startTools, viaUseTool } from './tools.ts';
import { addProposal, addTraffic } from './world.ts';
import { fromGitHub } from './webhooks.ts';

const FILES = String.raw`mkdir -p deep/er; echo "$MARK" > 'deep/er/né e.txt'; : > empty; echo x > ./-C;
  echo x > 'a\b'; echo x > "$(printf 'bad\377')"; ln -s empty link; echo 'echo hi' > go; chmod +x go;
  head -c 9000000 /dev/urandom > 'big {} "one"'; sha256sum < big*`;

/** Someone with a record of every kind, each holding a marker word, and a colleague. */
export async function newLife(stack: Stack) {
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
