// A member makes as many of each record as docs/limits.md allows, and is refused the next.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { open } from '../support/client.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, unique, type Person } from '../support/fixtures.ts';
import { ROOT } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';
import { holdTo } from './gauge.ts';

const manual = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8').split('## What one person')[1];
const STATED = [...manual.matchAll(/^\| (.+?) \| ([\d,]+) \|/gm)];

describe('a member may keep', () => {
  const stack = useStack();
  let scene: Awaited<ReturnType<typeof newScene>>;

  before(async () => {
    scene = await newScene(stack, { agent: { visibility: 'team' } });
  });

  /** Each row's path and input, by the row's first word. */
  function makers(member: Person, chat_id: string) {
    const [name, agent_id] = [unique('a'), scene.agent.id];
    const url = `http://127.0.0.1:${stack.port}/${name}`;
    return {
      Agents: ['agents', { name, provider_id: scene.provider.id, model: scene.model.ids[0] }],
      API: ['tokens', { name }],
      Budgets: ['budgets', { scope: 'user', scope_id: member.id, period: 'day', usd: 1 }],
      Connectors: ['connectors', { kind: 'discord', agent_id }],
      Git: ['git-credentials', { url: `https://git.example.com/${name}`, token: 'a token' }],
      MCP: ['mcp-servers', { name, command: ['true'], enabled: false }],
      Missions: ['missions', { agent_id, goal: name, draft: true }],
      Projects: ['projects', { name }],
      Providers: ['providers', { kind: 'scripted' }],
      Rooms: ['rooms', { name, agent_ids: [agent_id] }],
      Schedules: ['schedules', { agent_id, prompt: name, every_seconds: 86_400 }],
      Secrets: ['secrets', { name, value: 'a secret value', hosts: ['api.example.com'] }],
      Share: ['share-links', { chat_id }],
      Subscriptions: [
        'subscriptions',
        {
          name,
          url: url.replace('127.0.0.1', 'localhost'),
          events: ['run.failed'],
          enabled: false,
        },
      ],
      Swarms: ['swarms', { name, agents: [{ name, agent_id }] }],
      Webhooks: ['webhooks', { name, scheme: 'github', agent_id, prompt: name }],
      Workflows: ['workflows', { definition: `{name: ${name}, steps: [{id: a, approval: b}]}` }],
    };
  }

  it('2,000 event streams, and more once those are closed', async () => {
    const member = await newPerson(stack);
    const { path } = await Chat.create(member, scene.agent.id);
    const listen = (i: number) =>
      open(`${stack.url}${i % 2 ? path : '/api'}/events`, 'GET', member.headers);
    const streams: IncomingMessage[] = [];
    try {
      while (streams.length < 2000) streams.push(await listen(streams.length));
      assert.ok(streams.every(({ statusCode }) => statusCode === 200));
      assert.match(await member.refused(429, 'GET', '/api/events'), /2000 event streams/);
    } finally {
      for (const stream of streams) stream.destroy();
    }
    await eventually(async () => (await listen(0)).destroy().statusCode === 200, 'room', 60_000);
  });

  it('50 connectors beside their subscriptions', async () => {
    const member = await newPerson(stack);
    const { Connectors, Subscriptions } = makers(member, '');
    for (const [noun, input] of [Subscriptions, ...Array(50).fill(Connectors)])
      await member.create(`/api/${noun}`, input);
  });

  assert.ok(STATED.length > 15);
  for (const [, what, number] of STATED)
    it(`${number}: ${what}`, async () => {
      const most = Number(number.replace(',', ''));
      const member = await newPerson(stack);
      await member.browser.delete(`/api/tokens/${(await member.list('/api/tokens'))[0].id}`);
      const chat = await Chat.create(member.browser, scene.agent.id);
      const make = (status: number) => {
        const [noun, input] = makers(member, chat.id)[what.split(' ')[0]];
        return member.browser.expect(status, 'POST', `/api/${noun}`, input);
      };
      const fill = async () => {
        for (let made = 0; made < most; made++) await make(201);
        assert.match((await make(429)).detail, RegExp(` ${most} `));
      };
      await holdTo(stack, { cpuMs: 1000 + most * 20, mib: 32 }, [[what, fill]]);
    });
});
