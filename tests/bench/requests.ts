// Workloads of plain requests: reads, search, an upload and logging in.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Key, Liar } from '../fakes/liar.ts';
import { PDF } from '../support/files.ts';
import { range } from '../support/fixtures.ts';
import { Visitor } from '../support/visitor.ts';
import { cpuMs, medianMs, millisecondsOf, sum } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Subject } from './subject.ts';
import type { Workload } from './workload.ts';

const CLIENTS = 16;
const READ_MS = 2000;
const UPLOAD_BYTES = 50 << 20;

/** Pages a second, and CPU for each. */
export async function readPages({ api, pid }: Pick<Subject, 'api' | 'pid'>, list: string) {
  const path = `${list}?limit=50`;
  const page = await api.json(path);
  assert.equal((page.items ?? page.messages).length, 50); // the second is SwarmClaw's name
  const cpuBefore = cpuMs(pid);
  const start = performance.now();
  const client = async () => {
    let pages = 0;
    for (; performance.now() - start < READ_MS; pages++) await api.drain(path);
    return pages;
  };
  const pages = sum(await Promise.all(range(CLIENTS).map(client)));
  return [(pages / (performance.now() - start)) * 1000, (cpuMs(pid) - cpuBefore) / pages];
}

const searchMs = ({ api }: Rig, word: string, matches: number) =>
  medianMs(11, async () => {
    assert.equal((await api.json(`/api/search?limit=20&q=${word}`)).items.length, matches);
  });

export const readWorkloads: Workload<Subject>[] = [
  {
    name: 'messages',
    rows: [
      { label: 'Read 50 messages, 16 clients', unit: '/s', atLeast: 3500, margin: 10 },
      { label: 'Read 50 messages: CPU a page', unit: ' ms' },
    ],
    prepare: ({ talker }) => talker.converse(25),
    async measure(server) {
      const [chat] = (await server.api.json('/api/chats?limit=1')).items;
      return readPages(server, `/api/chats/${chat.id}/messages`);
    },
  },
  {
    name: 'chats',
    rows: [
      { label: 'List 50 chats, 16 clients', unit: '/s', atLeast: 3000, margin: 30 },
      { label: 'List 50 chats: CPU a page', unit: ' ms' },
    ],
    prepare: ({ talker }) => talker.crowd(50, 2),
    measure: (server) => readPages(server, '/api/chats'),
  },
];

export const requestWorkloads: Workload[] = [
  ...readWorkloads,
  {
    name: 'search',
    rows: [
      { label: 'Search 10,000 messages: a word in the oldest only', unit: ' ms' },
      { label: 'Search 10,000 messages: a word in every reply', unit: ' ms' },
    ],
    async prepare({ covey }) {
      await covey.turn('first', 'Tell me about the corncrake.');
      await covey.converse(49, 'first');
      await covey.crowd(99, 50);
    },
    measure: async (rig) => [await searchMs(rig, 'corncrake', 1), await searchMs(rig, 'w77', 20)],
  },
  {
    name: 'upload',
    rows: [
      { label: 'Upload 50 MiB', unit: ' ms' },
      { label: 'Download it', unit: ' ms' },
    ],
    async measure({ api }) {
      const bytes = Buffer.concat([PDF, randomBytes(UPLOAD_BYTES - PDF.length)]);
      const start = performance.now();
      const { id } = await api.json('/api/attachments?name=a.pdf', bytes);
      const uploadMs = performance.now() - start;

      const pieces: Buffer[] = [];
      const downloadMs = await millisecondsOf(async () => {
        for await (const piece of await api.open(`/api/attachments/${id}/content`)) pieces.push(piece);
      });
      assert.ok(Buffer.concat(pieces).equals(bytes));
      return [uploadMs, downloadMs];
    },
  },
  {
    name: 'login',
    rows: [{ label: 'Log in (slow by design: Argon2id)', unit: ' ms' }],
    async measure({ stack: { nobody, admin } }) {
      return [await medianMs(5, () => nobody.logIn(admin.email, admin.password))];
    },
  },
  {
    name: 'sso',
    rows: [{ label: 'Log in by single sign-on', unit: ' ms' }],
    async measure({ stack }) {
      const provider = new Liar();
      const key = new Key('RS256');
      provider.story = { keys: [key.jwk], token: (claims) => key.sign(claims) };
      await provider.start();
      const { issuer, client } = provider;
      const policy = { enabled: true, default_role: 'member', allowed_domains: ['example.com'] };
      await stack.admin.patch('/api/sso', { issuer, ...client, ...policy });
      const logIn = async () => {
        const visitor = new Visitor(stack);
        assert.equal(await visitor.step(await visitor.leave()), `${stack.url}/`);
      };
      return [await medianMs(21, logIn).finally(() => provider.stop())];
    },
  },
];
