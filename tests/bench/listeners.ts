// 10,000 event streams at once: spread over chats and people, and all on one chat.

import assert from 'node:assert/strict';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { newPerson, range } from '../support/fixtures.ts';
import { LiveChat } from './live-chat.ts';
import { cpuMs, median, millisecondsOf, pssMiB } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Row, Workload } from './workload.ts';

const LISTENERS = 10_000;
const PEOPLE = 50;
const CONNECTING = 64;
/** Holds one keep-alive for each listener, and two or three checks of their rights. */
const IDLE_MS = 15_000;
const STREAMED = { words: 200, pauseMs: 20 };

interface Wish {
  path: string;
  token: string;
}

/** A bare socket that looks for one text at a time: parsing would cost more than Covey's work. */
class Ear {
  private tail = '';
  private wanted?: { text: string; resolve: () => void; reject: (error: Error) => void };
  readonly socket: Socket;

  constructor(port: number) {
    this.socket = connect(port, '127.0.0.1').setEncoding('latin1');
    this.socket.on('data', (text: string) => this.take(text));
    this.socket.on('error', (error) => this.wanted?.reject(error));
    this.socket.on('close', () => this.wanted?.reject(new Error(`Cut off after: ${this.tail}`)));
  }

  /** HTTP/1.0 has no chunks, whose heads could part a text. */
  ask({ path, token }: Wish) {
    this.socket.write(`GET ${path} HTTP/1.0\r\nAuthorization: Bearer ${token}\r\n\r\n`);
    return this.hears(': keep-alive');
  }

  hears(text: string) {
    assert.ok(!this.socket.destroyed, 'A listener was cut off');
    this.tail = '';
    return new Promise<void>((resolve, reject) => (this.wanted = { text, resolve, reject }));
  }

  private take(text: string) {
    const recent = this.tail + text;
    this.tail = recent.slice(-200);
    if (!this.wanted || !recent.includes(this.wanted.text)) return;
    this.wanted.resolve();
    this.wanted = undefined;
  }
}

const untilAllHear = (ears: Ear[], text: string, cause?: () => Promise<unknown>) =>
  millisecondsOf(() => Promise.all([...ears.map((ear) => ear.hears(text)), cause?.()]));

const commonRows = (who: string): Row[] => [
  { label: `10,000 listeners ${who}: all connected`, unit: ' s' },
  { label: 'Memory for each', unit: ' kB' },
  { label: 'Idle CPU with them, of one core', unit: '%' },
  { label: 'First token beside them', unit: ' ms' },
];

/** Gives the figures of commonRows(), and then those of `more`. */
async function withListeners(rig: Rig, wishes: Wish[], more: (ears: Ear[]) => Promise<number[]>) {
  const ears: Ear[] = [];
  const connector = async () => {
    while (ears.length < wishes.length) {
      const ear = new Ear(rig.stack.port);
      await ear.ask(wishes[ears.push(ear) - 1]);
    }
  };
  await rig.covey.crowd(CONNECTING, 1); // so that the pools of connections are full already
  const memoryBefore = pssMiB(rig.pid);
  try {
    const connectMs = await millisecondsOf(() => Promise.all(range(CONNECTING).map(connector)));
    const cpuBefore = cpuMs(rig.pid);
    await sleep(IDLE_MS);
    const idleCpuMs = cpuMs(rig.pid) - cpuBefore;
    return [
      connectMs / 1000,
      ((pssMiB(rig.pid) - memoryBefore) * 2 ** 20) / 1000 / wishes.length,
      (idleCpuMs / IDLE_MS) * 100,
      median(await rig.covey.converse(30)),
      ...(await more(ears)),
    ];
  } finally {
    for (const { socket } of ears) socket.destroy();
  }
}

/** As a browser's tab does, each chat's reader also follows their own news. */
async function tabsOfOnePerson({ stack, agentId }: Rig) {
  const { id, token } = await newPerson(stack);
  const chats = await stack.sql(
    `INSERT INTO chats (id, owner_id, agent_id)
     SELECT gen_random_uuid(), $1, $2 FROM generate_series(1, $3::integer) RETURNING id`,
    ...[id, agentId, LISTENERS / PEOPLE / 2],
  );
  const paths = chats.flatMap((chat) => [`/api/chats/${chat.id}/events`, '/api/events']);
  return paths.map((path) => ({ path, token }));
}

async function spread(rig: Rig) {
  const wishes: Wish[] = [];
  while (wishes.length < LISTENERS) wishes.push(...(await tabsOfOnePerson(rig)));
  return withListeners(rig, wishes, async (ears) => {
    const { admin } = rig.stack;
    const ofPeople = ears.filter((_, i) => wishes[i].path === '/api/events');
    const stopMs = await untilAllHear(ofPeople, 'event: notification', () =>
      rig.api.json('/api/stop', {}),
    );
    await admin.delete('/api/stop');
    return [stopMs];
  });
}

async function audience(rig: Rig) {
  const { api, covey, stack } = rig;
  const agent = await rig.addTeamAgent('speaker', STREAMED);
  const { id } = await api.json('/api/chats', { agent_id: agent.id });
  const chat = `/api/chats/${id}`;
  const wishes = range(LISTENERS).map(() => ({ path: `${chat}/events`, token: stack.admin.token }));
  return withListeners(rig, wishes, async (ears) => {
    // The last to join checks every word; the others only listen for the end.
    const speaker = await LiveChat.open(rig, id);
    const start = performance.now();
    const spoken = speaker.post(`${chat}/messages`, { text: 'Speak up.' });
    const messageMs = await untilAllHear(ears, 'Speak up.');

    const firstTokens: number[] = [];
    let isStreaming = true;
    const bystander = async () => {
      for (; isStreaming; await sleep(100)) firstTokens.push(...(await covey.converse(1)));
    };
    const ended = Promise.all(ears.map((ear) => ear.hears('"status":"completed"'))).then(() => {
      isStreaming = false;
      return performance.now();
    });
    const [end] = await Promise.all([ended, bystander(), spoken]);
    speaker.close();
    speaker.check(0);
    return [messageMs, (end - start) / 1000, median(firstTokens)];
  });
}

// Memory that a round frees is kept for the next, so only a first round shows what it takes.
export const listenerWorkloads: Workload[] = [
  {
    name: 'listeners',
    rounds: 1,
    rows: [
      ...commonRows('of 50 people and 5,000 chats'),
      { label: 'News for everyone, to the last of 5,000', unit: ' ms' },
    ],
    measure: spread,
  },
  {
    name: 'audience',
    rounds: 1,
    rows: [
      ...commonRows('of one chat'),
      { label: 'A message, to the last of them', unit: ' ms' },
      { label: 'A reply of 4 s, until the last has all of it', unit: ' s' },
      { label: 'First token in another chat meanwhile', unit: ' ms' },
    ],
    measure: audience,
  },
];
