// The limits on a room's answers, and on what its agents are shown.

import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { say, stall, type Script } from '../fakes/scripts.ts';
import { useBots } from '../support/bots.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range, type Person } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { trialsOn, whole } from './trials.ts';

describe('a limit in a room', () => {
  const stack = useStack();
  const newBot = useBots(stack);
  const { holds, get, post } = trialsOn(stack);

  async function newRoom(size: number, script: Script, fields = {}) {
    const { model, provider } = await newScene(stack, { script });
    const agents = await Promise.all(range(size).map(() => newAgent(stack.admin, provider)));
    const input = { name: 'a', agent_ids: agents.map(({ id }) => id), unaddressed: 'nobody' };
    const { id } = await post('/api/rooms', { ...input, ...fields });
    const path = `/api/rooms/${id}`;
    async function ask(text: string) {
      await post(`${path}/messages`, { text });
      await eventually(async () => (await get(path)).answers.length === 0);
      return (await stack.admin.list(`${path}/messages`)).map(({ text }) => text).join('\n');
    }
    return { id, model, agents, path, ask };
  }

  const chain = (fields: object) => async (length: number) => {
    const { model, agents, ask } = await newRoom(2, say(), fields);
    model.script = (call) => call.say(model.calls.length < length ? '@all' : 'Done.');
    const said = await ask(`@${agents[0].name}`);
    whole(model.calls.length, length, said.includes('Covey stopped them'));
  };

  holds('a chain', [5, 500], /Cut at 5\./, chain({}));
  holds('the longest chain', [20, 500], /Cut at 20\./, chain({ chain_limit: 20 }));

  holds('the answers to a message', [50, 500], /Cut at 50\./, async (count) => {
    const { model, ask } = await newRoom(10, say(), { chain_limit: 20 });
    // Nine others are in line after each call on all.
    model.script = (call) => call.say(model.calls.length + 9 > count ? 'Done.' : '@all');
    const said = await ask('@all');
    whole(model.calls.length, count, /at most 50 answers/.test(said));
  });

  const shows = (length: number) => async (count: number) => {
    const { model, path, ask } = await newRoom(1, say('Done.'));
    for (let i = 0; i < count - 1; i++)
      await post(`${path}/messages`, { text: 'a'.repeat(length) });
    await ask('@all');
    const { question } = model.calls[0];
    whole(question.match(/^#\d+,/gm)!.length, count, question.includes('left out'));
  };

  holds("a turn's messages", [50, 300], /Cut at 50\./, shows(1));
  holds('their bytes', [11, 50], /Cut at 11\./, shows(10_000));

  holds(
    'the answers to come',
    [1000, 2000],
    /at most 1,000 answers/,
    async (count) => {
      // An agent is in line once for each person.
      const people: Person[] = [];
      while (people.length < count / 20) people.push(await newPerson(stack));
      const user_ids = people.map(({ id }) => id);
      const { path, model } = await newRoom(20, stall(), { mode: 'parallel', user_ids });
      try {
        for (const person of people)
          await person.expect(202, 'POST', `${path}/messages`, { text: '@all' });
        await model.call(19);
        assert.equal((await get(path)).answers.length, count);
      } finally {
        await stack.admin.delete(path);
      }
    },
    { cpuMs: 10_000, overCpuMs: 10_000 },
  );

  holds(
    'the answers at once',
    [40, 200],
    /Cut at 40\./,
    async (count) => {
      // An agent has a chat for each conversation of a platform, and answers once at a time in each.
      const { id, path, model } = await newRoom(20, stall(), { mode: 'parallel' });
      const { fake, id: connector } = await newBot('telegram');
      await stack.admin.patch(`/api/connectors/${connector}`, { room_id: id });
      for (const sender of range(count / 20).map(() => fake.person()))
        await fake.say(fake.dm(sender), sender, '@all');
      await eventually(async () => (await get(path)).answers.length === count);
      await model.call(39);
      const { answers } = await get(path);
      await stack.admin.delete(path);
      whole(answers.filter(({ status }) => status !== 'queued').length, count);
    },
    { cpuMs: 5000, overCpuMs: 5000 },
  );
});
