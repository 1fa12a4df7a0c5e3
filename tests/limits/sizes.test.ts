// The manual's limits on the size of what people send, each just under and far over.

import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import { before, describe } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { wordXml, zipOf } from '../support/documents.ts';
import { eventually } from '../support/eventually.ts';
import { newPackage } from '../support/extensions.ts';
import { newAgent, newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { settled } from '../support/knowledge.ts';
import { packed, skillText } from '../support/skills.ts';
import { useStack } from '../support/stack.ts';
import { STUCK_MS } from './gauge.ts';
import { KIB, MIB, trialsOn } from './trials.ts';

const PROSE = 'The quail sleep in a ring, with their tails to the middle.\n';
const prose = (bytes: number) => Buffer.alloc(bytes, PROSE);

describe('a limit', () => {
  const stack = useStack();
  const { holds, post } = trialsOn(stack);
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { script: say('Done.'), contextTokens: 4_000_000 });
  });

  async function read(name: string, bytes: Buffer) {
    const { id } = await post(`/api/documents?name=${name}`, bytes);
    const { error } = await settled(stack.admin, { id }, STUCK_MS);
    if (error) throw new Error(error);
  }

  const newProject = async () => (await post('/api/projects', { name: 'a' })).id;
  const BULKY = { cpuMs: 5000, mib: 300 };

  holds(
    'attachments that come all at once',
    [50 * MIB, 60 * MIB],
    /50 MiB/,
    (size) => {
      const bytes = Buffer.concat([Buffer.from('%PDF-1.4\n'), randomBytes(size - 9)]);
      return Promise.all(range(8).map(() => post('/api/attachments?name=a.pdf', bytes)));
    },
    { cpuMs: 30_000, mib: 400 },
  );

  holds("a message's attachments", [20, 200], /at most 20 items/, async (count) => {
    const uploads = await Promise.all(range(count).map(() => stack.admin.upload('a.txt', PROSE)));
    const chat = await Chat.create(stack.admin, scene.agent.id);
    const input = { text: 'Hello', attachment_ids: uploads.map(({ id }) => id) };
    await chat.reply((await post(`${chat.path}/messages`, input)).run_id);
  });

  holds(
    'a history sent to /v1',
    [9999, 99_999],
    /at most 10000 items/,
    (count) => {
      const messages = range(count).map((i) => ({
        role: i % 2 ? 'assistant' : 'user',
        content: 'a',
      }));
      return post('/v1/chat/completions', { model: scene.agent.name, messages });
    },
    { cpuMs: 6000 },
  );

  holds("a provider's models", [2000, 20_000], /at most 2000 items/, (count) =>
    post('/api/providers', {
      ...scene.model.endpoint,
      models: range(count).map((i) => ({ id: `m${i}` })),
    }),
  );

  holds("a connector's senders", [5000, 50_000], /at most 5000 items/, (count) =>
    post('/api/connectors', {
      kind: 'discord',
      agent_id: scene.agent.id,
      allow_senders: range(count).map(String),
    }),
  );

  holds(
    'an upload to a project',
    [50 * MIB, 200 * MIB],
    /50 MiB/,
    async (size) => post(`/api/folders/${await newProject()}/upload?name=a`, prose(size)),
    BULKY,
  );

  holds('a file from the editor', [2 * MIB, 3.5 * MIB], /2 MiB/, async (size) =>
    post(`/api/folders/${await newProject()}/file`, { path: 'a', text: prose(size).toString() }),
  );

  holds(
    "a document's file",
    [32 * MIB, 49 * MIB],
    /32 MiB/,
    (size) => read('a.html', Buffer.from('<p>Hello'.padEnd(size))),
    BULKY,
  );

  holds("a document's text", [5 * MIB, 30 * MIB], /5 MiB/, (size) => read('a.txt', prose(size)), {
    ...BULKY,
    cpuMs: 10_000,
  });

  holds(
    'text in which no word comes twice',
    [5 * MIB, 30 * MIB],
    /5 MiB/,
    (size) => {
      const lines = range(Math.floor(size / 33)).map(() => `${randomUUID().replaceAll('-', '')}\n`);
      return read('a.txt', Buffer.from(lines.join('')));
    },
    { ...BULKY, cpuMs: 60_000 },
  );

  holds(
    "a table's rows, which repeat its header",
    [4, 100_000],
    /5 MiB/,
    (rows) => read('a.csv', Buffer.from(`${'a '.repeat(MIB / 4)},b\n${'1,2\n'.repeat(rows)}`)),
    { cpuMs: 5000 },
  );

  holds(
    'a part of a DOCX file',
    [99, 300],
    /100 MiB/,
    (mib) => {
      const xml = wordXml(
        'document',
        `<w:p><w:r><w:t>a</w:t></w:r></w:p>${`<w:p w:a="${' '.repeat(MIB)}"/>`.repeat(mib)}`,
      );
      return read('a.docx', zipOf({ 'word/document.xml': xml }));
    },
    BULKY,
  );

  const importSkill = (pack: (files) => Buffer, more: object) =>
    post('/api/skills/import?name=a', pack({ 'SKILL.md': skillText(unique('a')), ...more }));

  holds("a skill's files", [5000, 50_000], /5,?000 files/, (count) =>
    importSkill(packed, Object.fromEntries(range(count - 1).map((i) => [`f${i}`, 'a']))),
  );

  holds(
    "a skill's archive, unpacked",
    [32 * MIB - 200 * KIB, 300 * MIB],
    /32 MiB/,
    (size) => importSkill(zipOf, { data: Buffer.alloc(size) }),
    BULKY,
  );

  holds('a SKILL.md', [256 * KIB, 3 * MIB], /256 KiB/, (size) =>
    post(
      '/api/skills/import?name=SKILL.md',
      Buffer.from(skillText(unique('a')).padEnd(size, PROSE)),
    ),
  );

  holds("a skill's front matter", [32 * KIB - 100, 200 * KIB], /32 KiB/, (size) =>
    post('/api/skills', { text: skillText(unique('a'), 'Do it.', 'a'.repeat(size)) }),
  );

  holds(
    'the skills of one person',
    [500, 2000],
    /500 skills/,
    async (count) => {
      const files = Object.fromEntries(
        range(count).map((i) => [`s${i}/SKILL.md`, skillText(`s${i}`)]),
      );
      const { status, text } = await (
        await newPerson(stack)
      ).request('POST', '/api/skills/import?name=a', packed(files));
      assert.equal(status, 201, text);
    },
    { cpuMs: 5000 },
  );

  holds(
    "an extension's panel",
    [2 * MIB, 20 * MIB],
    /2 MiB/,
    (size) => {
      const manifest = { panels: [{ name: 'main', title: 'Main', file: 'a.html' }] };
      return post(
        '/api/extensions/review',
        newPackage('a', { manifest, files: { 'a.html': 'a'.repeat(size) } }),
      );
    },
    BULKY,
  );

  holds("a wiki page's links", [1000, 20_000], /1,?000/, (count) =>
    post('/api/wiki', {
      title: unique('a'),
      text: range(count)
        .map((i) => `[[${i}]]`)
        .join(''),
    }),
  );

  holds('pinned memories', [20, 200], /20 memories/, async (count) => {
    const member = await newPerson(stack);
    for (const i of range(count))
      await member.create('/api/memories', { text: `Fact ${i}`, pinned: true });
  });

  holds(
    "a plan's steps",
    [200, 20_000],
    /200/,
    async (count) => {
      const text = range(count)
        .map((i) => `- Do ${i}\n`)
        .join('');
      await post('/api/plans/import', { text, project_id: await newProject() });
    },
    { cpuMs: 5000 },
  );

  holds(
    "a task's comments",
    [200, 2000],
    /200 comments/,
    async (count) => {
      const { id } = await post('/api/tasks', { title: 'a' });
      for (let i = 0; i < count; i++)
        await post(`/api/tasks/${id}/comments`, { text: 'a'.repeat(4000) });
    },
    { cpuMs: 5000 },
  );

  holds("a task's blockers", [100, 101], /at most 100/, async (count) => {
    const blocked_by: string[] = [];
    while (blocked_by.length < count)
      blocked_by.push((await post('/api/tasks', { title: 'a' })).id);
    await post('/api/tasks', { title: 'a', blocked_by });
  });

  holds("a task's labels", [10, 200], /10/, (count) => {
    const labels = range(10).map((i) =>
      range(count / 10)
        .map((j) => String.fromCharCode(0x4e00 + 20 * i + j))
        .join(),
    );
    return post('/api/tasks', { title: 'a', labels });
  });

  holds(
    "a room's agents, who all answer",
    [20, 21],
    /at most 20/,
    async (count) => {
      const agents = await Promise.all(
        range(count).map(() => newAgent(stack.admin, scene.provider)),
      );
      const { id } = await post('/api/rooms', { name: 'a', agent_ids: agents.map(({ id }) => id) });
      await post(`/api/rooms/${id}/messages`, {
        text: agents
          .map(({ name }) => `@${name} `)
          .join('')
          .padEnd(MIB, PROSE),
      });
      await eventually(async () => (await stack.admin.get(`/api/rooms/${id}`)).messages > count);
    },
    { cpuMs: 5000, mib: 128 },
  );

  holds("a member's reactions", [10, 50], /10 reactions/, async (count) => {
    const { id } = await post('/api/rooms', {
      name: 'a',
      agent_ids: [scene.agent.id],
      unaddressed: 'nobody',
    });
    await post(`/api/rooms/${id}/messages`, { text: 'Hello' });
    for (const i of range(count))
      await post(`/api/rooms/${id}/reactions`, {
        number: 1,
        emoji: String.fromCodePoint(0x1f600 + i),
      });
  });

  const swarmOf = (size: number) => ({
    name: 'a',
    agents: range(size).map((i) => ({ name: `a${i}`, agent_id: scene.agent.id })),
    objects: range(size).map((i) => ({ name: `o${i}`, handler: 'metrics' })),
  });

  holds(
    "a swarm's members",
    [100, 20_000],
    /at most 100|4000 times/,
    (size) => post('/api/swarms', swarmOf(size)),
    { mib: 128 },
  );

  holds("a swarm's edges", [20_000, 39_800], /at most 20,?000/, (count) => {
    const { agents, objects } = swarmOf(100);
    const names = [...agents, ...objects].map(({ name }) => name);
    const mesh = names.flatMap((from) => names.filter((to) => to !== from).map((to) => [from, to]));
    return post('/api/swarms', { ...swarmOf(100), topology: mesh.slice(0, count) });
  });

  holds("a swarm's configs, in all", [12_000, 16_000], /2048 KiB|2 MiB/, (size) => {
    const { agents, objects } = swarmOf(100);
    const text = 'a'.repeat(size);
    return post('/api/swarms', {
      name: 'a',
      agents: agents.map((agent) => ({ ...agent, config: { instructions: text.slice(0, 8000) } })),
      objects: objects.map(({ name }) => ({ name, command: 'true', config: { data: text } })),
    });
  });

  holds(
    'operations on the largest swarm',
    [500, 5000],
    /at most 500 items/,
    async (count) => {
      const { agents, objects } = swarmOf(100);
      const topology = agents.flatMap((a) =>
        objects.flatMap((o) => [
          [a.name, o.name],
          [o.name, a.name],
        ]),
      );
      const { id } = await post('/api/swarms', { ...swarmOf(100), topology });
      const ops = range(count).map((i) => ({
        op: `${i % 2 ? 'add' : 'remove'}_topology_edges`,
        payload: { edges: [topology[0]] },
      }));
      await post(`/api/swarms/${id}/overlay`, { ops });
      await stack.admin.get(`/api/swarms/${id}/snapshot?seq=${count - 1}`);
    },
    { cpuMs: 5000 },
  );

  holds("a swarm's message", [100_000, 3_000_000], /100,000 bytes/, async (size) => {
    const { id } = await post('/api/swarms', swarmOf(1));
    await post(`/api/swarms/${id}/messages`, { to: 'o0', text: 'a'.repeat(size) });
  });

  const saveFlow = (steps: object[]) =>
    post('/api/workflows', { definition: JSON.stringify({ name: unique('a'), steps }) });

  holds("a workflow's steps", [100, 1000], /100 steps/, (count) =>
    saveFlow(range(count).map((i) => ({ id: `s${i}`, approval: 'a' }))),
  );

  holds("a workflow's nesting", [5, 7], /5 deep/, (depth) =>
    saveFlow(
      range(depth - 1).reduce<object[]>(
        (steps, i) => [{ id: `s${i}`, steps }],
        [{ id: 'a', approval: 'a' }],
      ),
    ),
  );
});
