// People who live at their caps: each asks in several chats at once, and gets a little more money
// only after a refusal.

import { range } from '../../support/fixtures.ts';
import type { World } from '../world.ts';
import { places, type Path } from './path.ts';
import { Talk } from './talk.ts';

const PEOPLE = 2;
const AT_ONCE = 3;
const NANO_PER_CENT = 1e7;

export async function budgetPath(world: World): Promise<Path> {
  const { journal, caller, stack } = world;
  const dice = world.dice('budgets');

  async function newPayer() {
    const member = await world.newPayer();
    const payer = member.person.id;
    const inChat = places(() => Talk.open(world, member));
    let cents = 0;
    const raise = () => {
      cents += dice.between(20, 250);
      journal.write('cap', { payer, nano: cents * NANO_PER_CENT });
      return { usd: cents / 100 };
    };
    const budget = { scope: 'user', scope_id: payer, period: 'month', ...raise() };
    const path = `/api/budgets/${(await stack.admin.create('/api/budgets', budget)).id}`;

    return async () => {
      const before = cents;
      const ask = () => inChat(async (talk) => talk.answered(await talk.send('budget')));
      const answered = await Promise.all(range(AT_ONCE).map(ask));
      if (answered.includes(false) && cents === before)
        await caller.insist(stack.admin.headers, 'PATCH', path, raise());
      return answered.includes(true);
    };
  }

  const rounds = await Promise.all(range(PEOPLE).map(newPayer));
  return { name: 'budget', weight: 3, round: () => dice.pick(rounds)() };
}
