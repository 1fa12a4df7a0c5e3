// Seeded choices. Each part of the campaign has dice of its own, so that one's use of them does not
// change another's.

import { seededRandom } from '../support/random.ts';

export class Dice {
  /** Gives an integer from 0 up to, but not including, the bound. */
  readonly below: (bound: number) => number;

  constructor(seed: string, purpose: string) {
    this.below = seededRandom(`campaign/${seed}/${purpose}`);
  }

  between(least: number, most: number) {
    return least + this.below(most - least + 1);
  }

  oneIn(odds: number) {
    return this.below(odds) === 0;
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)];
  }

  shuffled<T>(items: readonly T[]) {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }
}
