// How long a coding agent is waited for, and waits.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { after, describe } from 'node:test';
import { FakeVendor } from '../../fakes/vendor.ts';
import { newCodingScene, steps } from '../../support/coding.ts';
import { eventually } from '../../support/eventually.ts';
import { newPerson } from '../../support/fixtures.ts';
import { addServer, askFake, fakeCommand } from '../../support/mcp.ts';
import { newRelayScene, post } from '../../support/relay.ts';
import { decide, pendingApproval } from '../../support/tools.ts';
import { completion, MINUTE, now, SIDE_BY_SIDE, sleep, until, useWaits } from './waiting.ts';

describe('a wait of a kept process', SIDE_BY_SIDE, () => {
  const { stack, ownStack, inTurn, trial, cutsOff, lasts } = useWaits();
  const vendors: FakeVendor[] = [];
  after(() => vendors.forEach((vendor) => vendor.stop()));

  cutsOff('a call while its run is parked', 10 * MINUTE, /No run .* 503/, async (seconds) => {
    const vendor = await FakeVendor.start('m');
    vendors.push(vendor);
    const { chat, file } = await newRelayScene(stack, vendor, 'anthropic');
    const ask = post('/v1/messages', { model: 'm', max_tokens: 5000, stream: true, messages: [] });
    const awaiting = (name: string) => `until [ -e ${name} ]; do sleep 1; done`;
    writeFileSync(file('later'), `${awaiting('go')}; (${ask}) > a; mv a answer`);
    const turn = steps(
      { sh: 'bash later >/dev/null 2>&1 &' },
      { sh: awaiting('answer'), asks: true },
    );
    const approval = await pendingApproval(chat, (await chat.send(turn)).run_id);
    return async () => {
      writeFileSync(file('go'), '');
      void sleep(seconds).then(() => decide(chat, approval, { allow: true }));
      await until(() => existsSync(file('answer')));
      const answer = readFileSync(file('answer'), 'utf8');
      if (!/ 200 0$/m.test(answer)) throw new Error(answer);
    };
  });

  cutsOff('the wait for a process', MINUTE, /Too many coding agents/, async (seconds) => {
    const own = await ownStack({ COVEY_SANDBOX_SERVERS: '1' });
    const [busy, next] = [await newCodingScene(own), await newCodingScene(own)];
    return async () => {
      const { run_id } = await busy.chat.send(
        steps({ sh: `touch begun; sleep ${seconds}` }, { say: 'a' }),
      );
      await eventually(() => existsSync(busy.file('begun')));
      const waiting = await next.chat.send(steps({ say: 'a' }));
      await completion(next.chat, waiting.run_id).finally(() => busy.chat.cancel(run_id));
    };
  });

  /** Whether a program that is busy for so long after a stop gets to hear of it. */
  const hearsOfStop = (seconds: number) =>
    inTurn(async () => {
      const { chat, file } = await newCodingScene(stack, {
        owner: await newPerson(stack, 'admin'),
      });
      const sh = `touch begun; until [ -e go ]; do sleep 0.05; done; sleep ${seconds}`;
      const { run_id } = await chat.send(steps({ sh }, { hangs: true }));
      await eventually(() => existsSync(file('begun')));
      writeFileSync(file('go'), '');
      await chat.cancel(run_id);
      await chat.ended(run_id, 'cancelled');
      return () => sleep(seconds + 5).then(() => existsSync(file('cancelled')));
    }).then((answer) => answer());

  trial(
    'the answer to a stop',
    2,
    async () => assert.equal(await hearsOfStop(1), true),
    async () => assert.equal(await hearsOfStop(20), false),
  );

  trial('a change of rights in the middle of a turn', 1, () =>
    inTurn(async () => {
      const { agent, chat, file } = await newCodingScene(stack);
      const { run_id } = await chat.send(steps({ sh: 'touch begun' }, { hangs: true }));
      await eventually(() => existsSync(file('begun')));
      await stack.admin.patch(`/api/agents/${agent.id}`, { tools: { write_file: 'off' } });
      const began = now();
      assert.match((await chat.ended(run_id, 'failed', 8000)).error, /changed while it worked/);
      return `stopped after ${(now() - began).toFixed(1)} s`;
    }),
  );

  lasts('an idle process', 10 * MINUTE, async () => {
    const server = await addServer(stack.admin, { command: fakeCommand('modern') });
    const process = async () => (await askFake(stack.admin, server, 'whoami')).run;
    const first = await process();
    return async () => (await process()) === first;
  });
});
