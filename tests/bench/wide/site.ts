// One of the two installations, with the people whose requests are timed.

import { addPerson, type Person } from '../../support/fixtures.ts';
import type { Stack } from '../../support/stack.ts';
import { newWorld } from '../../support/world.ts';
import { newProps, type Fakes, type Props } from './outside.ts';

export interface People {
  stack: Stack;
  member: Person;
  admin: Person;
}

export interface Site extends People {
  fakes: Fakes;
  props: Props;
}

/** The new installation's, and then the large one's. */
export type Both<T> = [T, T];

/** One after the other, so that neither slows the other and both meet the same noise. */
export async function onBoth<T, R>([a, b]: Both<T>, work: (each: T) => Promise<R>) {
  return [await work(a), await work(b)] as Both<R>;
}

export async function addPeople(stack: Stack): Promise<People> {
  return { stack, member: await addPerson(stack), admin: await addPerson(stack, 'admin') };
}

/** Some records only an admin may make. */
async function whileAdmin<T>({ stack, member }: People, work: () => Promise<T>) {
  await stack.admin.patch(`/api/users/${member.id}`, { role: 'admin' });
  const made = await work();
  await stack.admin.patch(`/api/users/${member.id}`, { role: 'member' });
  return made;
}

export async function newSite(people: People, fakes: Fakes): Promise<Site> {
  const { stack, member } = people;
  await stack.restart(fakes.env);
  const props = await whileAdmin(people, () => newProps(stack, member, fakes));
  return { ...people, fakes, props };
}

/** A person may have only so many of these. */
const LIMITED = ['subscriptions', 'connectors', 'mcp-servers', 'extensions', 'budgets'];

async function clearEarlierScenes({ stack, member, props }: Site) {
  // Providers are limited too, but agents use them. Of the props, the embedder was made last.
  await stack.sql(
    'UPDATE providers SET owner_id = $1 WHERE owner_id = $2 AND id > $3',
    stack.admin.id,
    member.id,
    props.embedder,
  );
  for (const kind of LIMITED)
    for (const { id } of await member.list(`/api/${kind}`))
      if (!Object.values(props).includes(id)) await member.request('DELETE', `/api/${kind}/${id}`);
}

/** New records of every kind for the member. Earlier scenes are then of no use. */
export async function newScene(site: Site) {
  const { stack, member } = site;
  const world = await whileAdmin(site, async () => {
    await clearEarlierScenes(site);
    return newWorld(stack, member);
  });
  world.ids.budgets = (await member.create('/api/budgets', world.bodies.budgets_create)).id;
  return { ...site, world };
}

export type Scene = Awaited<ReturnType<typeof newScene>>;

export const LARGEST_KINDS = ['chats', 'agents', 'missions', 'schedules', 'rooms', 'boards'];

/** The same scene on the member's largest record of those kinds, if they have generated ones. */
export async function onLargest(scene: Scene): Promise<Scene> {
  const [ids] = await scene.stack.sql(
    `SELECT c.id AS chats, c.agent_id AS agents, m.id AS missions, s.id AS schedules,
       r.room_id AS rooms, c.project_id AS boards
     FROM chats c JOIN missions m ON m.chat_id = c.id JOIN schedules s ON s.chat_id = c.id
     JOIN room_agents r ON r.agent_id = c.agent_id
     WHERE c.owner_id = $1 ORDER BY c.version DESC LIMIT 1`,
    scene.member.id,
  );
  return { ...scene, world: { ...scene.world, ids: { ...scene.world.ids, ...ids } } };
}
