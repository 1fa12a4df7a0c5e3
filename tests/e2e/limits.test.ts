// Input past a limit is refused with the limit's name. `make test-limits` tries what is just under.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe, it } from 'node:test';
import { inputWith, nameOf, placesIn, type Place } from '../support/bounds.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { attempt, newWorld } from '../support/world.ts';

const MIB = 1024 * 1024;

/** Values just past each kind of bound, and far past it. */
const PAST = {
  maxLength: (most: number, fitsFar: boolean) =>
    [most + 1, ...(fitsFar ? [most * 10] : [])].map((length) => 'a'.repeat(length)),
  maxItems: (most: number) => [most + 1, most * 10].map((length) => Array(length).fill(0)),
  maximum: (most: number) => [most + 1, Number.MAX_SAFE_INTEGER],
  minimum: (least: number) => [least - 1],
};

/** Every list takes these from one declaration, and conventions.test.ts tries them. */
const isPaging = (place: Place) => ['limit', 'cursor'].includes(nameOf(place));

describe('limits', () => {
  const stack = useStack();

  it('hold for every bound in the OpenAPI document', async () => {
    const world = await newWorld(stack, stack.admin);
    const places = placesIn(stack.nobody.contract).filter((place) => !isPaging(place));
    assert.ok(places.length > 500);
    for (const place of places)
      for (const keyword of Object.keys(PAST).filter((keyword) => keyword in place.schema)) {
        const { operation, schema } = place;
        const bound = schema[keyword];
        const fitsFar = bound < 800 || 'application/json' in (operation.requestBody?.content ?? {});
        for (const value of PAST[keyword](bound, fitsFar)) {
          const input = inputWith(place, world, value);
          const { status, text } = await attempt(stack.admin, operation, world, input);
          const cause = `${nameOf(place)} must be at ${keyword === 'minimum' ? 'least' : 'most'} ${bound}`;
          assert.ok(
            text.includes(cause) || (status === 413 && text.includes('64 KiB')),
            `${operation.operationId} should say "${cause}", not ${status} ${text.slice(0, 300)}`,
          );
        }
      }
  });

  it('allow 300,000 values in JSON, however it is spaced and whatever its text holds', async () => {
    const body = (values: number) =>
      Buffer.from(`{"name": "[{,\\",", "surplus": [${'{ }, '.repeat(values - 4)}[]]}`);
    const refusal = (values: number) =>
      stack.admin.refused(422, 'POST', '/api/tokens', body(values));
    assert.match(await refusal(300_000), /surplus is not a field/);
    assert.match(await refusal(300_001), /300,000 values/);
  });

  it('allow a stranger 64 KiB of JSON', async () => {
    const body = (size: number) => Buffer.from('{"token": "none"}'.padEnd(size));
    await stack.nobody.refused(404, 'POST', '/api/links/inspect', body(64 * 1024));
    assert.match(
      await stack.nobody.refused(413, 'POST', '/api/links/inspect', body(MIB)),
      /64 KiB/,
    );
  });

  it("keep YAML's directives few, in any encoding", async () => {
    const directives = range(50_000).map((i) => `%TAG !${i}! a\n`);
    const wide = Buffer.from(`\uFEFF${directives.join('')}`, 'utf16le');
    for (const file of [Buffer.from(directives.join('')), wide, Buffer.from(wide).swap16()])
      assert.match(
        await stack.admin.refused(422, 'POST', '/api/swarms/validate', file),
        /%TAG at most 100/,
      );
  });

  it('allow a member 50 providers, and an admin more', async () => {
    const [member, input] = [await newPerson(stack), { kind: 'scripted' }];
    const made = await Promise.all(range(50).map(() => member.create('/api/providers', input)));
    assert.match(await member.refused(429, 'POST', '/api/providers', input), /50 providers/);
    await member.delete(`/api/providers/${made[0].id}`);
    await member.create('/api/providers', input);
    await stack.admin.patch(`/api/users/${member.id}`, { role: 'admin' });
    await member.create('/api/providers', input);
  });

  it("refuse a tool's name that is too long to store", async () => {
    const { agent } = await newScene(stack);
    await stack.admin.create('/api/mcp-servers', {
      name: 'long',
      command: ['true'],
      enabled: false,
    });
    const tools = { [`mcp_long_${randomBytes(4000).toString('hex')}`]: 'off' };
    assert.match(
      await stack.admin.refused(422, 'PATCH', `/api/agents/${agent.id}`, { tools }),
      /too long/,
    );
  });

  it('let large uploads take turns, and lose none', async () => {
    const contents = range(5).map((i) => Buffer.alloc(4 * MIB + 1, `${i}`));
    const uploads = await Promise.all(contents.map((bytes) => stack.admin.upload('a.txt', bytes)));
    for (const [i, { id }] of uploads.entries()) {
      const { bytes } = await stack.admin.request('GET', `/api/attachments/${id}/content`);
      assert.ok(bytes.equals(contents[i]));
    }
  });
});
