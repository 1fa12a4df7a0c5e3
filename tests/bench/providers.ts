// Providers as they are met outside: over TLS, in each wire format, and a chunk to a write.

import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PRICES, unique } from '../support/fixtures.ts';
import { selfSigned } from '../support/tls.ts';
import { median, millisecondsOf } from './meters.ts';
import { MAX_WORDS, type Pace, type TlsDoor } from './mock.ts';
import type { Rig } from './rig.ts';
import { rowsWithCpu, withCpu } from './turn-cost.ts';
import type { Workload } from './workload.ts';

const SYSTEM_AUTHORITIES = '/etc/ssl/certs/ca-certificates.crt';
const LIFELIKE: Pace = { words: MAX_WORDS, pauseMs: 0, lifelike: true };
const ONE_SECOND: Pace = { ...LIFELIKE, pauseMs: 5 };
const [CROWD, TURNS, STREAMS] = [32, 5, 250];

const FORMATS = {
  'Chat Completions': 'openai-compatible',
  Responses: 'openai-responses',
  'Anthropic Messages': 'anthropic',
};

const read = (path: string) => readFileSync(path, 'utf8');

async function useProvider({ stack, agentId }: Rig, kind: string, base_url: string) {
  const { id } = await stack.admin.create('/api/providers', {
    name: unique('provider'),
    kind,
    base_url,
    api_key: 'unchecked',
    models: [{ id: 'mock', context_tokens: 1_000_000, ...PRICES }],
  });
  await stack.admin.patch(`/api/agents/${agentId}`, { provider_id: id, model: 'mock' });
}

const crowd = (rig: Rig) =>
  withCpu(rig, CROWD * TURNS, async () => {
    const ms = await millisecondsOf(() => rig.covey.crowd(CROWD, TURNS));
    return ((CROWD * TURNS) / ms) * 1000;
  });

async function eachFormat(rig: Rig) {
  const figures: number[] = [];
  for (const kind of Object.values(FORMATS)) {
    await useProvider(rig, kind, rig.mock.baseUrl(LIFELIKE));
    figures.push(...(await crowd(rig)));
  }
  return figures;
}

/** Covey trusts the mock beside all the usual authorities, since loading those is a cost too. */
async function trustMock(rig: Rig) {
  const folder = mkdtempSync(join(tmpdir(), 'covey-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  chmodSync(folder, 0o755);
  const identity = await selfSigned(folder);
  const authorities = join(folder, 'authorities.pem');
  writeFileSync(authorities, [SYSTEM_AUTHORITIES, identity.cert].map(read).join(''));
  await rig.stack.restart({ SSL_CERT_FILE: authorities });
  return identity;
}

/** Each round has a new door, so the burst finds one connection open and no more. */
async function overTls(rig: Rig, door: TlsDoor) {
  const { covey, mock } = rig;
  const origin = await mock.openDoor(door);
  await useProvider(rig, 'openai-compatible', mock.baseUrl(ONE_SECOND, origin));
  await covey.converse(1);
  const streams = await withCpu(rig, STREAMS, async () => {
    const firstTokens = await covey.crowd(STREAMS, 1);
    return Math.max(...firstTokens.flat());
  });

  await useProvider(rig, 'openai-compatible', mock.baseUrl(LIFELIKE, origin));
  const before = (await mock.stats()).handshakes;
  const alone = await withCpu(rig, 30, async () => median(await covey.converse(30)));
  const together = await crowd(rig);
  return [...streams, ...alone, ...together, (await mock.stats()).handshakes - before];
}

function tlsWorkload(name: string, http2: boolean): Workload {
  const server = http2 ? 'TLS, HTTP/2' : 'TLS, HTTP/1.1';
  let identity = { cert: '', key: '' };
  return {
    name,
    pace: LIFELIKE,
    rows: [
      ...rowsWithCpu(`${server}, ${STREAMS} replies of 1 s`, 'latest first token'),
      ...rowsWithCpu(`${server}, 1 × 30 turns`, 'first token'),
      ...rowsWithCpu(`${server}, ${CROWD} × ${TURNS} turns`, 'turns', '/s'),
      { label: `${server}: new connections for those 190 turns`, unit: '', atMost: 0 },
    ],
    prepare: async (rig) => (identity = await trustMock(rig)),
    measure: (rig) => overTls(rig, { ...identity, http2 }),
  };
}

export const providerWorkloads: Workload[] = [
  {
    name: 'formats',
    pace: LIFELIKE,
    rows: Object.keys(FORMATS).flatMap((format) =>
      rowsWithCpu(`${format}, ${CROWD} × ${TURNS} turns`, 'turns', '/s'),
    ),
    measure: eachFormat,
  },
  tlsWorkload('tls', false),
  tlsWorkload('h2', true),
];
