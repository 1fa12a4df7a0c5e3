// Each field of each operation at the most that its schema allows, and with megabytes where that
// sets no bound. e2e/limits.test.ts tries what is over.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { before, describe, it } from 'node:test';
import { inputWith, nameOf, placesIn, typeOf, type Place } from '../support/bounds.ts';
import { newPerson, range, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { attempt, newWorld, type World } from '../support/world.ts';
import { holdTo } from './gauge.ts';

/** These would end the caller or the run, wait, or connect to what they are given. */
const SKIPPED =
  /^(stop_engage|account_(erase|password)|.*_events|terminals_(log|wait|send|run))\b|(url|host|issuer|api_base|port)$/;

/** Letters of four bytes each. They repeat only after 1,000, so an index cannot compress them. */
function wide(length: number) {
  const noise = createHash('shake128', { outputLength: 2000 }).update(unique('')).digest();
  return range(length)
    .map((i) => String.fromCodePoint(0x20000 + (noise.readUInt16LE(2 * (i % 1000)) >> 1)))
    .join('');
}

const labelOf = (place: Place) => `${place.operation.operationId} ${nameOf(place)}`;

describe('a field', () => {
  const stack = useStack();
  let world: World;

  before(async () => {
    world = await newWorld(stack, await newPerson(stack, 'admin'));
  });

  /** It may be refused for what it means, but not for its size, and the refusal must be brief. */
  const casesOf = (valueOf: (place: Place) => unknown, forSize: RegExp) =>
    placesIn(stack.nobody.contract)
      .filter((place) => !SKIPPED.test(labelOf(place)) && valueOf(place) !== undefined)
      .map((place): [string, () => Promise<void>] => [
        labelOf(place),
        async () => {
          const input = inputWith(place, world, valueOf(place));
          // Names that are taken would keep most of these from being stored.
          for (const key of ['name', 'title'])
            if (input[key] && place.steps[0] !== key && place.operation.responses[201])
              input[key] = unique('a');
          const { status, text } = await attempt(world.owner, place.operation, world, input);
          assert.ok(
            status < 400 || (status < 503 && text.length < 20_000 && !forSize.test(text)),
            `${status} ${text.length} ${text}`,
          );
        },
      ]);

  const CAP = { cpuMs: 1500, mib: 128 };
  const FOR_SIZE = /must be at most|malformed or out of range/;

  it('may hold as much text as its schema says', async (t) => {
    const longest = ({ schema, operation }: Place) =>
      schema.maxLength &&
      (operation.requestBody?.content['application/json']
        ? wide(schema.maxLength)
        : 'a'.repeat(schema.maxLength));
    t.diagnostic(await holdTo(stack, CAP, casesOf(longest, FOR_SIZE)));
  });

  it('may hold as large a number', async (t) => {
    const largest = (place: Place) =>
      ['integer', 'number'].includes(typeOf(place))
        ? (place.schema.maximum ?? Number.MAX_SAFE_INTEGER)
        : undefined;
    t.diagnostic(await holdTo(stack, CAP, casesOf(largest, FOR_SIZE)));
  });

  it('is answered briefly if its schema sets no bound, and it holds megabytes', async (t) => {
    const text = 'a'.repeat(3_000_000);
    const map = Object.fromEntries(range(100_000).map((i) => [`k${i}`, 'off']));
    const huge = ({ schema, operation }: Place) => {
      if (!operation.requestBody?.content['application/json']) return undefined;
      if (schema.additionalProperties) return map;
      const isText = !schema.type || schema.type.includes('string');
      return isText && !schema.maxLength && !schema.enum && schema.format !== 'uuid'
        ? text
        : undefined;
    };
    t.diagnostic(await holdTo(stack, CAP, casesOf(huge, /malformed or out of range/)));
  });
});
