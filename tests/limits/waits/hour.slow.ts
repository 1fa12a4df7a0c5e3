// The limits of half an hour and of an hour that no stored time or setting can shorten.

import assert from 'node:assert/strict';
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe } from 'node:test';
import { Liar } from '../../fakes/liar.ts';
import { FakeOllama } from '../../fakes/ollama.ts';
import { echo, type Script } from '../../fakes/scripts.ts';
import { newCodingScene, steps } from '../../support/coding.ts';
import { eventually } from '../../support/eventually.ts';
import { install, newPackage, review } from '../../support/extensions.ts';
import { newScene, unique } from '../../support/fixtures.ts';
import { GitHost } from '../../support/git.ts';
import { decide, pendingApproval } from '../../support/tools.ts';
import { Visitor } from '../../support/visitor.ts';
import { askOverMcp } from './askers.ts';
import { call, completion, DAY, HOUR, MINUTE, now, SIDE_BY_SIDE, sleep } from './waiting.ts';
import { until, useWaits } from './waiting.ts';

/** A reply that takes so long, and is never silent for a minute. */
const rambling =
  (seconds: number): Script =>
  async (reply) => {
    for (const end = now() + seconds; now() < end && !reply.isClosed;) {
      reply.say('Hm. ');
      await sleep(Math.min(MINUTE, end - now()));
    }
  };

describe('a limit of up to an hour', SIDE_BY_SIDE, () => {
  const [host, liar] = [new GitHost(), new Liar()];
  const fakes: { stop(): void }[] = [host, liar];
  const { stack, ownStack, inTurn, trial, cutsOff, lasts } = useWaits(async () => {
    await liar.start();
    return (await host.start()).env;
  });
  after(() => fakes.forEach((fake) => fake.stop()));
  const newProject = async () => (await stack.admin.create('/api/projects', { name: 'a' })).id;

  const delays = new Map<string, number>();
  host.intercept = ({ url }) => {
    const name = url!.split('/')[1];
    const seconds = delays.get(name);
    return delays.delete(name) && sleep(seconds!);
  };

  cutsOff("git's transfer", HOUR, /time limit of 3600 s/, async (seconds) => {
    const name = unique('repo');
    delays.set(name, seconds);
    const url = host.commit(name, { a: 'a' });
    await stack.admin.create('/api/git-credentials', { url, token: host.token });
    const project = await newProject();
    return () => call(stack.admin, 'POST', `/api/projects/${project}/git/clone`, { url });
  });

  cutsOff("a run's working time", HOUR, /time limit of/, async (seconds) => {
    const { chat } = await newScene(stack, { script: rambling(seconds) });
    return async () => completion(chat, (await chat.send('Go')).run_id);
  });

  cutsOff('the longest wait of ask_agent', HOUR, /not finished/, async (seconds) => {
    const { agent } = await newScene(stack, {
      script: rambling(seconds),
      agent: { max_seconds: DAY },
    });
    return () => askOverMcp(stack, { agent: agent.id, wait_seconds: HOUR });
  });

  cutsOff("a pull's silence", 30 * MINUTE, /Nothing arrived for 1800 seconds/, async (seconds) => {
    const fake = await FakeOllama.start();
    fakes.push(fake);
    const { id } = await stack.admin.create('/api/providers', {
      ...fake.provider,
      name: unique('o'),
    });
    const path = `/api/providers/${id}/pulls`;
    return async () => {
      await call(stack.admin, 'POST', path, { model: 'tiny' });
      void sleep(seconds).then(() => fake.downloads.forEach(({ finish }) => finish()));
      await until(async () => {
        const [{ error }] = (await stack.admin.get(path)).items;
        if (error) throw new Error(error);
        return fake.installed.size;
      });
    };
  });

  lasts('the memory of what a model rejected', 30 * MINUTE, async () => {
    const script: Script = (reply) =>
      reply.body.stream_options
        ? reply.refuse(400, "Unknown parameter: 'stream_options'.")
        : echo(reply);
    const { chat, model } = await newScene(stack, { script });
    await chat.ask('a');
    assert.equal(model.calls.length, 2);
    return async () => (await chat.ask('b')) && model.calls.length === 3;
  });

  lasts('an attempt at single sign-on', 30 * MINUTE, async () => {
    const joining = { allowed_domains: ['example.com'], default_role: 'member' };
    const provider = { issuer: liar.issuer, ...liar.client, public_url: stack.url };
    await stack.admin.patch('/api/sso', { enabled: true, ...provider, ...joining });
    const visitor = new Visitor(stack);
    const back = await visitor.leave();
    return async () => {
      if ((await visitor.step(back)) === `${stack.url}/`) return true;
      assert.match((await visitor.client.get('/api/sso/offer')).failure, /took too long/);
      return false;
    };
  });

  lasts("a coding agent's turn that nobody follows", 30 * MINUTE, async () => {
    const own = await ownStack();
    const { chat, file } = await newCodingScene(own);
    const { run_id } = await chat.send(steps({ sh: 'touch begun; sleep 20' }, { say: 'Done.' }));
    await eventually(() => existsSync(file('begun')));
    await own.launcher.down('chat-1');
    return async () => {
      await own.launcher.up('chat-1');
      await eventually(() => chat.get());
      return completion(chat, run_id).then(
        () => true,
        ({ message }) => (assert.match(message, /cut off/), false),
      );
    };
  });

  trial('that turn through the wait for an approval', 30 * MINUTE, async () => {
    const { chat } = await inTurn(() => newCodingScene(stack));
    const { run_id } = await chat.send(steps({ sh: 'true', asks: true }, { say: 'Done.' }));
    const approval = await pendingApproval(chat, run_id);
    await sleep(32 * MINUTE);
    await decide(chat, approval, { allow: true });
    await completion(chat, run_id);
  });

  lasts('an idle terminal', HOUR, async () => {
    const { id } = await stack.admin.create('/api/terminals', { project_id: await newProject() });
    return async () => {
      const { status, reason } = await stack.admin.get(`/api/terminals/${id}`);
      if (status === 'exited') assert.match(reason, /Closed after/);
      return status !== 'exited';
    };
  });

  // The sandbox sweeps an hour after its start, and keeps what a process has mounted.
  trial("the sandbox's copy of a bundle", HOUR, async () => {
    const own = await inTurn(() => ownStack({ COVEY_SANDBOX_IDLE_SECONDS: '1' }));
    const sweptAt = Date.now() / 1000 + HOUR;
    async function unusedFor(age: number) {
      const bytes = newPackage(unique('a'), { tools: { a: '"a"' } });
      const { digest } = await review(own.admin, bytes);
      await install(own.admin, bytes);
      const places = readdirSync(own.folders).map((name) => join(own.folders, name, digest));
      const copy = places.find(existsSync)!;
      utimesSync(copy, sweptAt - age, sweptAt - age);
      return copy;
    }
    const copies = [await unusedFor(DAY - 10 * MINUTE), await unusedFor(DAY + 10 * MINUTE)];
    await sleep(HOUR + MINUTE);
    assert.deepEqual(copies.map(existsSync), [true, false]);
  });
});
