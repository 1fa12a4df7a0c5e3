// The limits on how long things last. Two of each are made, and their stored times are moved back:
// one's to just short of the limit, and the other's to just past it.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, it } from 'node:test';
import { callTools, say } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { Chat } from '../support/chat.ts';
import type { Client } from '../support/client.ts';
import { newCodingScene, steps } from '../support/coding.ts';
import { eventually } from '../support/eventually.ts';
import { newPackage, review } from '../support/extensions.ts';
import { newPerson, newScene, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { parked, runTool, startTools, viaUseTool } from '../support/tools.ts';
import { fromStandard } from '../support/webhooks.ts';
import { ageingOn, DAY, HOUR, MINUTE, type Maker } from './ageing.ts';

/** More than the tests take. */
const MARGIN = 5 * MINUTE;

describe('a limit on time', () => {
  const stack = useStack({ env: { COVEY_DRAIN_MS: '100' } });
  const newBot = useBots(stack);
  const { backdate } = ageingOn(stack);

  const answers =
    (client: () => Client, method: string, path: string, body?: object) => async () => {
      const { status, text } = await client().request(method, path, body);
      assert.ok([200, 401, 404].includes(status), text);
      return status === 200;
    };

  const tokenOf = (link: string) => ({ token: link.split('#')[1] });

  async function passwordLink(age: number, id: string, link: string) {
    await backdate('password_links.expires_at', age, 'owner_id', id);
    return answers(() => stack.nobody, 'POST', '/api/links/inspect', tokenOf(link));
  }

  const waiting =
    (agent: object, call: Parameters<typeof startTools>[1]): Maker =>
    async (age) => {
      const scene = await newScene(stack, { agent });
      const { id, waiting_for } = await parked(scene.chat, await startTools(scene, call));
      if (waiting_for === 'approval') await backdate('approvals.expires_at', age, 'run_id', id);
      await backdate('runs.deadline', age, 'id', id);
      return async () => (await scene.chat.run(id)).status === 'waiting';
    };

  async function greetedBot() {
    const bot = await newBot('telegram');
    const sender = bot.fake.person();
    await bot.ask(bot.fake.dm(sender), sender, 'Hello');
    await bot.settled();
    return bot;
  }

  async function stranger() {
    const bot = await newBot('telegram', { allow_senders: [] });
    return { id: bot.id, code: await bot.code(bot.fake.person()) };
  }

  const mission =
    (fields: object): Maker =>
    async (age) => {
      const script = callTools(viaUseTool('wait', { seconds: 7 * DAY }));
      const input = {
        agent_id: (await newScene(stack, { script })).agent.id,
        goal: 'a',
        ...fields,
      };
      const { id } = await stack.admin.create('/api/missions', input);
      const waits = `SELECT FROM runs WHERE origin_id = $1 AND status = 'waiting'`;
      await eventually(async () => (await stack.sql(waits, id)).length);
      await backdate('missions.changed_at', age, 'id', id);
      return async () =>
        (await stack.admin.get(`/api/missions/${id}`)).status !== 'budget_exhausted';
    };

  const LIMITS: [what: string, seconds: number, make: Maker][] = [
    [
      'a login',
      30 * DAY,
      async (age) => {
        const { id, browser } = await newPerson(stack);
        await backdate('logins.expires_at', age, 'owner_id', id);
        return answers(() => browser, 'GET', '/api/me');
      },
    ],
    [
      'an API token',
      365 * DAY,
      async (age) => {
        const person = await newPerson(stack);
        await backdate('tokens.expires_at', age, 'owner_id', person.id);
        return answers(() => person, 'GET', '/api/me');
      },
    ],
    [
      'an invitation',
      7 * DAY,
      async (age) => {
        const email = `${unique('a')}@example.com`;
        const { id, link_path } = await stack.admin.create('/api/invitations', { email });
        return passwordLink(age, id, link_path);
      },
    ],
    [
      'a reset link',
      DAY,
      async (age) => {
        const { id } = await newPerson(stack);
        const { link_path } = await stack.admin.expect(200, 'POST', `/api/users/${id}/reset-link`);
        return passwordLink(age, id, link_path);
      },
    ],
    [
      'a reset link from the server',
      DAY,
      async (age) => {
        const { id, email } = await newPerson(stack);
        return passwordLink(age, id, await stack.resetLink(email));
      },
    ],
    [
      'a share link for three days',
      3 * DAY,
      async (age) => {
        const input = { chat_id: (await newScene(stack)).chat.id, expires_in_days: 3 };
        const { id, link_path } = await stack.admin.create('/api/share-links', input);
        await backdate('share_links.expires_at', age, 'id', id);
        return answers(() => stack.nobody, 'POST', '/api/share-links/open', tokenOf(link_path));
      },
    ],
    [
      'an upload that is not sent',
      DAY,
      async (age) => {
        const { id } = await stack.admin.upload('a.txt', 'a');
        await backdate('attachments.created_at', age, 'id', id);
        return answers(() => stack.admin, 'GET', `/api/attachments/${id}/content`);
      },
    ],
    [
      'a package that is reviewed and not installed',
      DAY,
      async (age) => {
        const { digest } = await review(stack.admin, newPackage(unique('a')));
        return backdate('bundles.loose_since', age, 'digest', digest);
      },
    ],
    ['an approval', DAY, waiting({ tools: { shell: 'ask' } }, ['shell', { command: 'true' }])],
    ['a question', DAY, waiting({}, viaUseTool('ask_human', { question: 'Which?' }))],
    ['the longest wait', 7 * DAY, waiting({}, viaUseTool('wait', { seconds: 7 * DAY }))],
    [
      'the record by which a turn is undone',
      7 * DAY,
      async (age) => {
        const write = { path: unique('a'), content: 'a' };
        const { run_id } = await runTool(await newScene(stack), 'write_file', write);
        await backdate('runs.finished_at', age, 'id', run_id);
        return answers(() => stack.admin, 'GET', `/api/runs/${run_id}/edits`);
      },
    ],
    [
      "a coding agent's home",
      7 * DAY,
      async (age) => {
        const { project, agent, chat } = await newCodingScene(stack);
        await chat.ask(steps({ say: 'a' }));
        const folder = join(stack.folders, project.id);
        const home = readdirSync(folder)
          .map((name) => join(folder, name, chat.id))
          .find(existsSync)!;
        const then = Date.now() / 1000 - age;
        utimesSync(home, then, then);
        const next = await Chat.create(stack.admin, agent.id, { project_id: project.id });
        await next.ask(steps({ say: 'a' }));
        return async () => existsSync(home);
      },
    ],
    [
      'a pairing code',
      HOUR,
      async (age) => {
        const { id, code } = await stranger();
        await backdate('identities.code_expires_at', age, 'connector_id', id);
        return answers(() => stack.admin, 'POST', '/api/identities/inspect', { code });
      },
    ],
    [
      'a sender who never got a chat',
      7 * DAY,
      async (age) => backdate('identities.told_at', age, 'connector_id', (await stranger()).id),
    ],
    [
      'a conversation that never got a chat',
      7 * DAY,
      async (age) => {
        const { id } = await stranger();
        const sent = `DELETE FROM deliveries WHERE connector_id = $1 AND status = 'sent' RETURNING id`;
        await eventually(async () => (await stack.sql(sent, id)).length);
        return backdate('conversations.created_at', age, 'connector_id', id);
      },
    ],
    ["a mission's usual time", DAY, mission({})],
    ['the usual time of a mission in waves', 90 * MINUTE, mission({ waves: {} })],
    [
      'the time between reflections',
      6 * HOUR,
      async (age) => {
        const owner = await newPerson(stack);
        const { agent, model } = await newScene(stack, { owner, script: say('{"changes": []}') });
        await owner.patch('/api/reflection', { agent_id: agent.id });
        await stack.sql('UPDATE reflections SET tried_at = now() WHERE owner_id = $1', owner.id);
        await owner.create('/api/memories', { text: 'a' });
        await backdate('reflections.tried_at', age, 'owner_id', owner.id);
        return async () => model.calls.length === 0;
      },
    ],
    [
      "the key of a platform's event",
      7 * DAY,
      async (age) => backdate('inbox.created_at', age, 'connector_id', (await greetedBot()).id),
    ],
    [
      'a finished delivery',
      30 * DAY,
      async (age) =>
        backdate('deliveries.finished_at', age, 'connector_id', (await greetedBot()).id),
    ],
    [
      "a standard webhook's receipt",
      30 * DAY,
      async (age) => {
        const agent_id = (await newScene(stack)).agent.id;
        const input = { name: 'a', scheme: 'standard', agent_id, prompt: 'a' };
        const hook = await stack.admin.create('/api/webhooks', input);
        await fromStandard(stack.nobody, hook, {});
        return backdate('webhook_receipts.created_at', age, 'webhook_id', hook.id);
      },
    ],
  ];

  const pairs = new Map<string, Promise<Awaited<ReturnType<Maker>>[]>>();

  before(async () => {
    for (const [what, seconds, make] of LIMITS) {
      const pair = Promise.all([make(seconds - MARGIN), make(seconds + MARGIN)]);
      pairs.set(what, pair);
      await pair.catch(() => {}); // its own test fails
    }
    // The hourly sweeps also run at a start.
    await stack.restart();
  });

  for (const [what] of LIMITS)
    it(`holds for ${what}`, async () => {
      const [younger, older] = await pairs.get(what)!;
      await eventually(async () => !(await older()), 'the older to go');
      assert.ok(await younger(), 'The younger should last');
    });
});
