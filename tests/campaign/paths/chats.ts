// People in chats: plain talk in bursts, tools, approvals, waits, compactions and cancels.

import { setTimeout as sleep } from 'node:timers/promises';
import type { World } from '../world.ts';
import { allTrue, places, type Path } from './path.ts';
import { Talk } from './talk.ts';

const TOOL_WEIGHTS = { shell: 4, web: 4, mcp: 3, approval: 2, wait: 1, compact: 1 };

export function chatPaths(world: World): Path[] {
  const dice = world.dice('chats');
  // They share their chats, so each kind of turn comes to follow each other kind.
  const inChat = places(() => Talk.open(world, dice.pick(world.members)));

  async function burst(talk: Talk) {
    const answers: Awaited<ReturnType<Talk['send']>>[] = [];
    for (let left = dice.between(1, 4); left > 0; left--) {
      const queue = dice.oneIn(4) ? 'collect' : 'followup';
      answers.push(await talk.send('chat', { queue, copies: dice.oneIn(10) ? 2 : 1 }));
    }
    const served = await allTrue(answers.map((sent) => talk.answered(sent)));
    if (dice.oneIn(10)) await talk.read();
    return served;
  }

  async function useTool(talk: Talk, wish: string) {
    const { message, runId } = await talk.send(wish, { wish });
    const status = await talk.ended(runId);
    const result = (await talk.read()).find(
      ({ run_id, role }) => run_id === runId && role === 'tool',
    );
    const hasWorked = result?.is_error === false && !result.details?.exit_code;
    return message.settle(status === 'completed' && hasWorked, status);
  }

  async function cancel(talk: Talk) {
    const { message, runId } = await talk.send('cancel', { wish: dice.pick(['', 'web', 'shell']) });
    await sleep(dice.below(200));
    await talk.call('POST', `/api/runs/${runId}/cancel`);
    const status = await talk.ended(runId);
    return message.settle(status !== 'failed', status);
  }

  return [
    { name: 'chat', weight: 50, round: () => inChat(burst) },
    { name: 'cancel', weight: 3, round: () => inChat(cancel) },
    ...Object.entries(TOOL_WEIGHTS).map(([name, weight]) => ({
      ...{ name, weight },
      round: () => inChat((talk) => useTool(talk, name)),
    })),
  ];
}
