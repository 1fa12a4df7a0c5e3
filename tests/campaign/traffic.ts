// The load: rounds on every path, begun at a pace that spreads the messages over the faults.

import { budgetPath } from './paths/budgets.ts';
import { chatPaths } from './paths/chats.ts';
import { conversationPaths } from './paths/conversations.ts';
import type { Path } from './paths/path.ts';
import { webhookPath } from './paths/webhooks.ts';
import { missionPath, schedulePath, swarmPath, taskPath } from './paths/work.ts';
import type { World } from './world.ts';

/** A path's open rounds, for each unit of its weight. So an outage leaves a backlog with a bound. */
const OPEN_PER_WEIGHT = 2;
const MESSAGES_PER_ROUND = 2;
const TICK_MS = 20;

export class Traffic {
  /** Messages a second. */
  rate = 0;
  /** Set once a client has given up or been refused, after which a campaign has no more to learn. */
  isBroken = false;
  private readonly open = new Map<Promise<boolean>, Path>();
  private timer?: NodeJS.Timeout;

  private constructor(
    private readonly world: World,
    readonly paths: Path[],
  ) {}

  static async prepare(world: World) {
    const paths = [
      ...chatPaths(world),
      ...conversationPaths(world),
      ...[taskPath(world), swarmPath(world)],
      ...(await Promise.all(
        [budgetPath, webhookPath, schedulePath, missionPath].map((make) => make(world)),
      )),
    ];
    return new Traffic(world, paths);
  }

  get chosen() {
    return this.paths.filter(({ name }) => this.world.plan.paths?.test(name) ?? true);
  }

  start() {
    const dice = this.world.dice('traffic');
    const lots = this.chosen.flatMap((path) => Array<Path>(path.weight).fill(path));
    let [owed, last] = [0, Date.now()];
    this.timer = setInterval(() => {
      // Ticks that come very late mean that the machine cannot bear this pace.
      owed += (Math.min(Date.now() - last, 3 * TICK_MS) / 1000) * (this.rate / MESSAGES_PER_ROUND);
      last = Date.now();
      for (; owed >= 1; owed--) {
        const path = dice.pick(lots);
        const load = [...this.open.values()].filter((other) => other === path).length;
        if (load < path.weight * OPEN_PER_WEIGHT) void this.begin(path);
      }
    }, TICK_MS);
  }

  /** Waits until the rounds that are open now have ended, and a new one on each path is served. */
  async recovered() {
    await Promise.all([...this.open.keys(), ...this.chosen.map((path) => this.probe(path))]);
  }

  async stop() {
    clearInterval(this.timer);
    await Promise.all([...this.open.keys(), ...this.paths.map((path) => path.end?.())]);
  }

  private async probe(path: Path) {
    const isServed = async () => this.isBroken || this.begin(path);
    await this.world.caller.until(isServed, `${path.name} to work again`).catch(this.giveUp);
  }

  private begin(path: Path) {
    const round = path.round().catch(this.giveUp);
    this.open.set(round, path);
    return round.finally(() => this.open.delete(round));
  }

  private readonly giveUp = (error: Error) => {
    this.world.journal.write('broke', { what: error.message });
    this.isBroken = true;
    return false;
  };
}
