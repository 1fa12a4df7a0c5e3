// Work that nobody waits for in a chat: schedules, tasks, swarms and missions. These requests have
// no key, so one that gets no answer is not repeated, and may or may not have been stored.

import { unique } from '../../support/fixtures.ts';
import type { Member, World } from '../world.ts';
import { places, type Path } from './path.ts';

const FINAL = /^(completed|failed|cancelled|budget_exhausted)$/;
const isOver = (status?: string) => FINAL.exec(status ?? '')?.[0];

/** Beside the one-offs, each member has a schedule that fires every second. */
export async function schedulePath({ members, journal, caller }: World): Promise<Path> {
  const tick = async ({ person, agent_id }: Member) => {
    const input = { agent_id, prompt: 'Tick.', every_seconds: 1 };
    const { id } = await person.create('/api/schedules', input);
    return () => caller.insist(person.headers, 'POST', `/api/schedules/${id}/pause`);
  };
  const pauses = await Promise.all(members.map(tick));
  const { person, agent_id } = members[0];

  async function round() {
    const { tag, accept, settle } = journal.newMessage('schedule');
    const input = { agent_id, prompt: tag, at: new Date(Date.now() + 500).toISOString() };
    const made = await caller
      .once(person.headers, 'POST', '/api/schedules', input)
      .catch((error) => {
        // Its time passed while a fault held the request up.
        if (!/gave 4.*(past|passed|future)/.test(error.message)) throw error;
      });
    if (!made) return false;
    accept();
    const history = `/api/schedules/${made.id}/history`;
    const status = await caller.watch(person.headers, history, ({ items }) =>
      isOver(items[0]?.run_status),
    );
    return settle(status === 'completed', status);
  }

  return {
    name: 'schedule',
    weight: 2,
    round,
    end: () => Promise.all(pauses.map((pause) => pause())),
  };
}

/** A task, and one with a check that it blocks. */
export function taskPath(world: World): Path {
  const { members, journal, caller } = world;
  const dice = world.dice('tasks');

  async function round() {
    const { person, agent_id } = dice.pick(members);
    const place = journal.newPlace();
    const add = async (fields: object) => {
      const message = journal.newMessage('task', place);
      // A second attempt would come after half a minute.
      const input = { title: message.tag, agent_id, status: 'queued', max_attempts: 1, ...fields };
      const task = await caller.once(person.headers, 'POST', '/api/tasks', input);
      if (task) message.accept(task.id);
      return task && { message, id: task.id, path: `/api/tasks/${task.id}` };
    };
    const ended = async ({ message, path }) => {
      const status = await caller.watch(person.headers, path, (task) => isOver(task.status));
      return message.settle(status === 'completed', status);
    };
    const first = await add({});
    if (!first) return false;
    const second = await add({ blocked_by: [first.id], check_command: 'true' });
    const isFree = await ended(first);
    if (!second) return false;
    if (!isFree) await caller.insist(person.headers, 'PATCH', second.path, { blocked_by: [] });
    return ended(second);
  }

  return { name: 'task', weight: 2, round };
}

/** One agent passes each message on to another. Nobody may keep so many swarms alone. */
export function swarmPath({ members, journal, caller }: World): Path {
  let made = 0;
  const inSwarm = places(async () => {
    const { person, agent_id } = members[made++ % members.length];
    const agents = ['first', 'second'].map((name) => ({ name, agent_id }));
    const input = () => ({ name: unique('s'), agents, topology: [['first', 'second']] });
    const make = () => caller.once(person.headers, 'POST', '/api/swarms', input());
    const { id } = await caller.until(make, 'a new swarm');
    return { person, path: `/api/swarms/${id}/messages`, place: journal.newPlace() };
  });

  const round = () =>
    inSwarm(async ({ person, path, place }) => {
      const { tag, accept, settle } = journal.newMessage('swarm', place);
      const input = { to: 'first', text: `${tag} dorelay` };
      const sent = await caller.once(person.headers, 'POST', path, input);
      if (!sent) return false;
      accept(sent.id);
      const [first, second] = await caller.watch(person.headers, path, ({ items }) => {
        const passedOn = items.find(({ to, text }) => to === 'second' && text.includes(tag));
        const hops = [items.find(({ id }) => id === sent.id), passedOn].map((hop) =>
          isOver(hop?.status),
        );
        return hops[0] && (hops[0] !== 'completed' || hops[1]) ? hops : undefined;
      });
      return settle(second === 'completed', first);
    });

  return { name: 'swarm', weight: 3, round };
}

/** Each toils until its money or its turns run out, or claims to be done and has that checked. */
export async function missionPath(world: World): Promise<Path> {
  const { journal, caller } = world;
  const dice = world.dice('missions');
  const { person, agent_id } = await world.newPayer();

  async function round() {
    const { tag, accept, settle } = journal.newMessage('mission');
    const cents = dice.between(45, 110);
    const goal = `${tag} do${dice.oneIn(3) ? 'finish' : 'toil'}`;
    const budget = { usd: cents / 100, turns: dice.between(1, 3) };
    journal.write('cap', { payer: tag, nano: cents * 1e7 });
    const input = { agent_id, goal, budget, check_command: 'true' };
    const made = await caller.once(person.headers, 'POST', '/api/missions', input);
    if (!made) return false;
    accept(made.id);
    const status = await caller.watch(person.headers, `/api/missions/${made.id}`, (mission) =>
      isOver(mission.status),
    );
    return settle(status === 'completed' || status === 'budget_exhausted', status);
  }

  return { name: 'mission', weight: 1, round };
}
