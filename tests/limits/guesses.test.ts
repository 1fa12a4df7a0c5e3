// The rates at which wrong passwords, codes and links may be tried.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import type { Response } from '../support/client.ts';
import { newPerson, range, type Person } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { addSecondFactor } from '../support/totp.ts';
import { holdTo } from './gauge.ts';

type Guess = (i: number) => Promise<Response>;

describe('a limit on guesses', () => {
  const stack = useStack({ env: { COVEY_TRUSTED_PROXIES: '127.0.0.1' } });
  const from = (i: number) => stack.nobody.with({ 'x-forwarded-for': `2001:db8:${i}::1` });
  const logIn = (client: number, { email }: Person, fields = {}) =>
    from(client).request('POST', '/api/login', { email, password: 'wrong', ...fields });
  const pass = (seconds: number) =>
    stack.sql('UPDATE throttles SET clear_at = clear_at - $1::interval', `${seconds} s`);

  const LIMITS: [what: string, burst: number, seconds: number, (ann: Person) => Promise<Guess>][] =
    [
      ['a client and an address', 10, 90, async (ann) => () => logIn(1, ann)],
      ['an address', 30, 30, async (ann) => (i) => logIn(i, ann)],
      [
        'a client',
        100,
        9,
        async () => {
          const people = await Promise.all(range(13).map(() => newPerson(stack)));
          return (i) => logIn(1, people[i % people.length]);
        },
      ],
      [
        'a known browser',
        10,
        90,
        async ({ email, password }) => {
          const { headers } = await stack.nobody.request('POST', '/api/login', { email, password });
          const cookie = headers['set-cookie']![1].split(';')[0];
          return (i) =>
            from(i).with({ cookie }).request('POST', '/api/login', { email, password: 'wrong' });
        },
      ],
      [
        'someone who is logged in',
        10,
        90,
        async ({ browser }) =>
          () =>
            browser.request('POST', '/api/me/totp', { password: 'wrong' }),
      ],
      [
        'a code',
        10,
        900,
        async (ann) => {
          await addSecondFactor(ann);
          return (i) => logIn(i, ann, { password: ann.password, code: 'wrong' });
        },
      ],
      [
        'a link',
        20,
        30,
        async () => () => from(1).request('POST', '/api/links/inspect', { token: 'wrong' }),
      ],
    ];

  it('hashes two passwords at a time, of 64 MiB each, however many come', async (t) => {
    const guess = async (i: number) => {
      const { status } = await logIn(1000 + i, { email: `${i}@example.com` } as Person);
      assert.equal(status, 401);
    };
    for (const count of [2, 24]) {
      const work = () => Promise.all(range(count).map(guess));
      t.diagnostic(await holdTo(stack, { cpuMs: 6000, mib: 3 * 64 - 16 }, [[`${count}`, work]]));
    }
  });

  for (const [what, burst, seconds, prepare] of LIMITS)
    it(`holds for ${what}`, async () => {
      await stack.sql('DELETE FROM throttles');
      const guess = await prepare(await newPerson(stack));
      let count = 0;
      /** Gives 0 if the guess was looked at. */
      const waitAsked = async () => Number((await guess(++count)).headers['retry-after'] ?? 0);

      async function tryAll() {
        const began = Date.now();
        while (count < 10 * burst && !(await waitAsked()));
        const earned = Math.floor((Date.now() - began) / 1000 / seconds);
        assert.ok(count > burst && count <= burst + earned + 1, `Guess ${count} was refused`);

        await pass(await waitAsked());
        while (!(await waitAsked()));
        const wait = await waitAsked();
        assert.ok(wait > seconds - 4 && wait <= seconds, `It asks for ${wait} s`);
        await pass(wait - 3);
        assert.ok(await waitAsked(), 'It should still be shut');
        await pass(3);
        assert.deepEqual([await waitAsked(), (await waitAsked()) > 0], [0, true]);
      }
      await holdTo(stack, { cpuMs: 3000, mib: 64 }, [[what, tryAll]]);
    });
});
