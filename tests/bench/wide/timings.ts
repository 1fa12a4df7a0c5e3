// The times of one kind of thing on both installations, and which of them are gaps.

import { median } from '../meters.ts';
import type { Both } from './site.ts';

const SLOW_MS = 50;
const MAX_GROWTH = 2;
/** What a wait for a core or a flush may add to any call. */
const NOISE_MS = 10;

export interface Timing {
  name: string;
  fresh: number;
  large: number;
  /** Why it may pass 50 ms: the outside work that it does. */
  excuse?: string;
}

export const isGap = ({ fresh, large, excuse }: Timing) =>
  large > fresh * MAX_GROWTH || (large > SLOW_MS && !excuse);

/** Noise could have made a gap of it, or hidden one. */
function isClose({ fresh, large, excuse }: Timing) {
  const isNear = (limit: number) => large > limit * 0.8 && large < limit * 1.5 + NOISE_MS;
  return isNear(Math.min(fresh * MAX_GROWTH, excuse ? Infinity : SLOW_MS));
}

export function describe({ name, fresh, large, excuse }: Timing) {
  const figures = `${fresh.toFixed(1)} ms new, ${large.toFixed(1)} ms large`;
  return `${name}: ${figures}${excuse ? ` (${excuse})` : ''}`;
}

export class Timings {
  private readonly samples = new Map<string, { pairs: Both<number>[]; excuse?: string }>();

  add(name: string, pair: Both<number>, excuse?: string) {
    if (!this.samples.has(name)) this.samples.set(name, { pairs: [], excuse });
    this.samples.get(name)!.pairs.push(pair);
  }

  of(name: string): Timing {
    const { pairs, excuse } = this.samples.get(name)!;
    const [fresh, large] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
    return { name, fresh, large, excuse };
  }

  readonly isInDoubt = (name: string) => this.samples.has(name) && isClose(this.of(name));

  /** Takes `least` pairs, and five times as many while in doubt; of what is slow, one or two. */
  async take(name: string, least: number, time: () => Promise<Both<number>>, excuse?: string) {
    const end = performance.now() + 1000;
    for (let n = 0; n < least || (n < 5 * least && this.isInDoubt(name)); n++) {
      this.add(name, await time(), excuse);
      if (performance.now() > end + (n === 0 ? 2000 : 0)) return;
    }
  }

  /** The slowest first. */
  get all() {
    return [...this.samples.keys()].map((name) => this.of(name)).sort((a, b) => b.large - a.large);
  }
}
