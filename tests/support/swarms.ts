// Swarms whose agents follow scripts, and ways to watch them.

import type { Call } from '../fakes/call.ts';
import { say, type Script } from '../fakes/scripts.ts';
import { eventually } from './eventually.ts';
import { newScene, unique } from './fixtures.ts';
import type { Stack } from './stack.ts';

const nameIn = (call: Call) => /You are “(\w+)” in the swarm/.exec(call.prompt.system)![1];
export const edges = (text: string) => text.split(' ').map((edge) => edge.split('>'));
export const builtIn = (name: string, config = {}) => ({ name, handler: name, config });
export const jq = (name: string, filter: string) => ({ name, command: `jq '${filter}'` });
export const onMessage = (name: string, filter: string) =>
  jq(name, `select(.type == "message") | ${filter}`);

/** Answers with each script in turn, and then with nothing to pass on. */
export const turns =
  (...scripts: Script[]): Script =>
  (call) =>
    (scripts.shift() ?? say('Noted.'))(call);

export function swarmsOn(stack: Stack) {
  function follow(id: string, owner = stack.admin) {
    const path = `/api/swarms/${id}`;
    const oldestFirst = async (list: string) => (await owner.list(`${path}/${list}`)).reverse();
    const open = "SELECT FROM nodes WHERE graph_id = $1 AND finished_at IS NULL AND data ? 'chain'";
    const messages = () => oldestFirst('messages');
    return {
      id,
      path,
      messages,
      send: (to: string, text = 'Go.') => owner.create(`${path}/messages`, { to, text }),
      rests: () => eventually(async () => (await stack.sql(open, id)).length === 0),
      said: async () => (await messages()).map((m) => `${m.from ?? ''}>${m.to} ${m.text}`),
      events: async (type: string) =>
        (await owner.get(`${path}/events?type=${type}`)).items.reverse(),
      member: async (name: string) =>
        (await owner.list(`${path}/members`)).find((m) => m.name === name),
      told: async () =>
        (await owner.list('/api/notifications'))
          .filter((n) => n.path === `/swarms/${id}`)
          .map((n) => n.text.replace(/^(\w+) in “.*?”:/, '$1:')),
      apply: (op: string, payload: object) =>
        owner.expect(200, 'POST', `${path}/overlay`, { ops: [{ op, payload }] }),
      act: (verb: string) => owner.expect(200, 'POST', `${path}/${verb}`),
    };
  }

  async function newSwarm(scripts: Record<string, Script>, { configs = {}, ...fields } = {}) {
    const { model, agent } = await newScene(stack, {
      script: (call) => scripts[nameIn(call)](call),
    });
    const agents = Object.keys(scripts).map((name) => ({
      name,
      agent_id: agent.id,
      config: configs[name],
    }));
    const { id } = await stack.admin.create('/api/swarms', {
      name: unique('s'),
      agents,
      topology: [],
      ...fields,
    });
    return {
      ...follow(id),
      model,
      callsOf: (name: string) => model.calls.filter((call) => nameIn(call) === name),
    };
  }

  return { follow, newSwarm };
}
