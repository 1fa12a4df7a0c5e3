import { createHash } from 'node:crypto';

/** Gives a function that picks integers below a bound. COVEY_TEST_SEED changes the sequence. */
export function seededRandom(name: string) {
  const seed = `${name}/${process.env.COVEY_TEST_SEED ?? 1}`;
  let draws = 0;
  return (bound: number) =>
    createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() % bound;
}
