// How long Covey waits for its callers and for its own parts, and they for it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe } from 'node:test';
import { echo, say } from '../../fakes/scripts.ts';
import { serve, Site } from '../../fakes/site.ts';
import { Cli } from '../../support/cli.ts';
import { open } from '../../support/client.ts';
import { eventually } from '../../support/eventually.ts';
import { newBusyScene, newScene } from '../../support/fixtures.ts';
import { commandProcesses } from '../../support/sandbox.ts';
import { lockFor } from './holds.ts';
import { call, completion, delayed, MINUTE, SIDE_BY_SIDE, sleep, useWaits } from './waiting.ts';

const MIB = 1024 * 1024;

describe('a wait for a caller or a part', SIDE_BY_SIDE, () => {
  const { stack, ownStack, inTurn, trial, cutsOff, lasts } = useWaits();

  cutsOff("a large upload's turn", 50, /429.*large uploads/, async (seconds) => {
    const own = await ownStack();
    const upload = (folder: string, name: string) =>
      call(own.admin, 'POST', `/api/folders/${folder}/upload?name=${name}`, Buffer.alloc(5 * MIB));
    const locked = (await own.admin.create('/api/projects', { name: 'a' })).id;
    await upload(locked, 'first');
    return async () => {
      await lockFor(seconds, join(own.folders, locked, 'history'));
      for (const name of ['a', 'b']) upload(locked, name).catch(() => {});
      await eventually(() => commandProcesses(own, 'covey-inside').length >= 4);
      await upload(own.admin.id, 'c');
    };
  });

  lasts('a listener that reads nothing', MINUTE, async () => {
    const { chat } = await newScene(stack, {
      script: say('a'.repeat(2.5 * MIB)),
      contextTokens: 9e6,
    });
    const stream = await open(`${stack.url}${chat.path}/events`, 'GET', stack.admin.headers);
    stream.on('error', () => {});
    // More than the sockets hold, and less than a listener may fall behind.
    for (const text of ['a', 'b']) await chat.ended((await chat.send(text)).run_id);
    return async () => {
      let heard = '';
      stream.on('data', (bytes) => (heard = heard.slice(-100_000) + bytes));
      await chat.send('/help');
      await eventually(() => stream.destroyed || heard.includes('/help'));
      return !stream.destroyed && Boolean(stream.destroy());
    };
  });

  lasts('an idle connection to nginx', 75, async () => {
    const socket = connect(stack.port, '127.0.0.1');
    socket.write('GET /api/health HTTP/1.1\r\nHost: localhost\r\n\r\n');
    await once(socket, 'data');
    return async () => !socket.destroyed && Boolean(socket.destroy());
  });

  trial('the time between keep-alives', MINUTE, async () => {
    const listener = await inTurn(async () => (await newScene(stack)).chat.listen());
    await sleep(5);
    const before = listener.comments;
    await sleep(MINUTE);
    assert.ok(Math.abs(listener.comments - before - 4) <= 1, `${listener.comments - before} came`);
  });

  // It first spends as long on recording what the call cost.
  lasts(
    'a reply that cannot be stored',
    MINUTE,
    async () => {
      const own = await ownStack();
      const { chat, model, gate, first } = await newBusyScene(own);
      await own.launcher.down('postgres', 'SIGINT');
      gate.open();
      return async () => {
        await own.launcher.up('postgres');
        await own.ready();
        await chat.reply(first.run_id);
        return model.calls.length === 1;
      };
    },
    2 * MINUTE,
  );

  lasts("a frozen worker's lease", 6, async () => {
    const own = await ownStack();
    const { chat, model, gate, first } = await newBusyScene(own);
    const thaw = own.launcher.freeze('chat-1');
    return async () => {
      thaw();
      gate.open();
      await chat.reply(first.run_id);
      return model.calls.length === 1;
    };
  });

  cutsOff("a stopping service's runs", 5, /begun again/, async (seconds) => {
    const own = await ownStack();
    const { chat, model, gate, first } = await newBusyScene(own);
    return async () => {
      void sleep(seconds).then(gate.open);
      await own.launcher.kill('chat-1', 'SIGTERM');
      await own.ready();
      await completion(chat, first.run_id);
      assert.equal(model.calls.length, 1, 'It was begun again');
    };
  });

  cutsOff("a stopping service's deliveries", 3, /still pending/, async (seconds) => {
    const site = new Site();
    await site.start();
    const own = await ownStack({ COVEY_ALLOW_ADDRESSES: site.address });
    const url = site.put('/in', delayed(seconds, serve('text/plain', '')));
    const input = { name: 'a', url, events: ['task.failed'] };
    const { id } = await own.admin.create('/api/subscriptions', input);
    return async () => {
      await call(own.admin, 'POST', `/api/subscriptions/${id}/ping`);
      await eventually(() => site.visits.length);
      await own.launcher.down('connectors-1', 'SIGTERM').finally(() => site.stop());
      const [{ status }] = await own.sql('SELECT status FROM deliveries');
      assert.equal(status, 'sent', `It is still ${status}`);
    };
  });

  lasts("the CLI's patience with a restart", MINUTE, async () => {
    const own = await ownStack();
    const { agent, model } = await newScene(own);
    model.next((reply) => (reply.say('Hm'), reply.closed));
    const cli = new Cli({ COVEY_URL: own.url, COVEY_TOKEN: own.admin.token });
    const running = cli.start(['run', '--agent', agent.name, 'Go']);
    await model.call(0);
    await sleep(1);
    await own.launcher.down('chat-1');
    return async () => {
      await own.launcher.up('chat-1');
      const { status, stdout, stderr } = await running.ended;
      assert.match(
        status ? stderr : stdout,
        status ? /not (running|answering)|unavailable/i : /You said: Go/,
      );
      return status === 0;
    };
  });

  cutsOff('the last answers of covey mcp', 5, /No answer/, async (seconds) => {
    const { agent } = await newScene(stack, {
      script: (reply) => sleep(seconds).then(() => echo(reply)),
    });
    const params = { name: 'ask_agent', arguments: { agent: agent.id, message: 'Go' } };
    const line = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
    return async () =>
      assert.match((await cli.exits(0, ['mcp'], `${line}\n`)).stdout, /You said/, 'No answer');
  });
});
