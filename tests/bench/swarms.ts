// Workloads of swarms: a hop between agents, starting one, and what idle agents cost.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../fakes/call.ts';
import { newScene, range, unique } from '../support/fixtures.ts';
import { descendants } from '../support/processes.ts';
import { cpuMs, median, medianMs, sum, threadsOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const AGENTS = 100;
const RING = 10;
const HOPS = 200;
const IDLE_SWARMS = 100;
const IDLE_SECONDS = 5;

/** Each agent has an edge to the next. */
function ring(size: number, agent_id: string) {
  return {
    name: unique('ring'),
    agents: range(size).map((i) => ({ name: `a${i}`, agent_id })),
    topology: range(size).map((i) => [`a${i}`, `a${(i + 1) % size}`]),
    options: { max_hops: HOPS + 1 },
  };
}

/** From the end of one reply at the model to the next agent's request there, on the model's clock. */
async function hopMs({ stack, api }: Rig) {
  const ends: number[] = [];
  function script(call: Call) {
    call.say(ends.length < HOPS ? '@all: Yours.' : 'That will do.');
    ends.push(performance.now());
  }
  const { model, agent } = await newScene(stack, { script });
  const { id } = await api.json('/api/swarms', ring(RING, agent.id));
  await api.json(`/api/swarms/${id}/messages`, { to: 'a0', text: 'Go.' });
  await model.call(HOPS);
  return median(range(HOPS).map((hop) => model.calls[hop + 1].at - ends[hop]));
}

/** Covey's own, since PostgreSQL's come and go with its connections. */
function census({ pid }: Rig) {
  const services = descendants(pid).filter(({ name }) => !name.startsWith('postgres'));
  return { processes: services.length, threads: sum(services.map(({ pid }) => threadsOf(pid))) };
}

async function idleCpuPercent({ pid }: Rig) {
  await sleep(1000);
  const before = cpuMs(pid);
  await sleep(IDLE_SECONDS * 1000);
  return (cpuMs(pid) - before) / (IDLE_SECONDS * 10);
}

export const swarmWorkloads: Workload[] = [
  {
    name: 'swarms',
    rows: [
      { label: 'A hop between two agents of a swarm', unit: ' ms', atMost: 15 },
      { label: `Starting a swarm of ${AGENTS} agents`, unit: ' ms', atMost: 200 },
    ],
    async measure(rig) {
      const start = () => rig.api.json('/api/swarms', ring(AGENTS, rig.agentId));
      return [await hopMs(rig), await medianMs(5, start)];
    },
  },
  {
    name: 'dormant',
    rows: [
      { label: '10,000 more idle agents: processes added', unit: '', atMost: 0 },
      { label: '10,000 more idle agents: threads added', unit: '', atMost: 0 },
      { label: 'With them, idle CPU', unit: '% of a core' },
    ],
    async measure(rig) {
      const before = census(rig);
      const ids: string[] = [];
      while (ids.length < IDLE_SWARMS) {
        const { id, agents } = await rig.api.json('/api/swarms', ring(AGENTS, rig.agentId));
        assert.equal(agents.length, AGENTS);
        ids.push(id);
      }
      const cpu = await idleCpuPercent(rig);
      const after = census(rig);
      // Three rounds' swarms are more than one person may keep.
      for (const id of ids) await rig.api.remove(`/api/swarms/${id}`);
      return [after.processes - before.processes, after.threads - before.threads, cpu];
    },
  },
];
