// Connections that are cut once the other side has acted, so that whoever asked cannot know if it has.

import { once } from 'node:events';
import { chmodSync, linkSync, renameSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { counted, spell, type Faults } from './fault.ts';

/** ReadyForQuery with no transaction open: whatever came before it has been committed. */
const IDLE = 'Z\0\0\0\x05I';
/** The tags of writes, and of a reservation or a settlement, which each give "off" in their row. */
const WROTE = /COMMIT\0|INSERT 0 1\0|UPDATE [1-9]|\0off/;

/** Puts a proxy in the place of PostgreSQL's socket. Gives a function that takes it away again. */
async function interpose(sockets: string, cuts: () => boolean) {
  const [usual, real, own] = ['.s.PGSQL.5432', 'real', 'proxy'].map((name) => join(sockets, name));
  const clients = new Set<Socket>();
  const proxy = createServer((client) => {
    const server = connect(real);
    clients.add(client);
    for (const socket of [client, server])
      socket.on('error', () => {}).on('close', () => [client.destroy(), server.destroy()]);
    client.pipe(server);
    server.on('data', (bytes) => {
      const text = bytes.toString('latin1');
      if (text.endsWith(IDLE) && WROTE.test(text) && cuts()) client.destroy();
      else client.write(bytes);
    });
  });
  await once(proxy.listen(own), 'listening');
  chmodSync(own, 0o777);
  linkSync(usual, real);
  renameSync(own, usual);
  return () => {
    renameSync(real, usual);
    proxy.close();
    for (const client of clients) client.destroy();
  };
}

export const connectionFaults: Faults = {
  async 'cut-commits'({ stack }, dice) {
    const cuts = counted(dice, 8);
    const own = await stack.connect();
    const remove = await interpose(join(stack.home, 'run/sockets'), cuts);
    try {
      // The services connect again, and now through the proxy.
      await own.query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                       WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`);
      await spell(dice);
    } finally {
      remove();
      await own.end();
    }
    return `${cuts.count} answers to commits lost`;
  },

  async 'cut-clients'(world, dice) {
    const cuts = (world.caller.cuts = counted(dice, 2));
    await spell(dice);
    world.caller.cuts = undefined;
    return `${cuts.count} requests cut once sent`;
  },

  async 'cut-tools'(world, dice) {
    const resets = (world.effects.resets = counted(dice, 1));
    await spell(dice);
    world.effects.resets = undefined;
    return `${resets.count} calls cut once they had acted`;
  },
};
