// A coding agent whose turns are shell scripts, for calling the model relay from inside the sandbox.

import { chownSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { FakeVendor, VendorKind } from '../fakes/vendor.ts';
import { newCodingScene, steps } from './coding.ts';
import { eventually } from './eventually.ts';
import { PRICES, unique } from './fixtures.ts';
import type { Stack } from './stack.ts';

export const RELAY_URL = 'http://localhost:3129';

/** Prints the response's body, its status and curl's exit code, on one line. */
export const post = (path: string, body: object, options = '') =>
  `{ curl -s -w ' %{http_code}' -H 'anthropic-version: 2023-06-01' ${options} ` +
  `-d '${JSON.stringify(body)}' '${RELAY_URL}${path}'; echo " $?"; } | tr -d '\\n'; echo`;

export async function newRelayScene(
  stack: Stack,
  vendor: FakeVendor,
  kind: VendorKind,
  prices: object = PRICES,
) {
  const provider = { ...vendor.endpoint(kind), models: [{ id: 'm', ...prices }] };
  const scene = await newCodingScene(stack, { provider });
  const { uid, gid } = statSync(stack.folders);
  mkdirSync(scene.file(''), { recursive: true });
  chownSync(scene.file(''), uid, gid);

  async function start(...lines: string[]) {
    const name = unique('script');
    writeFileSync(scene.file(name), lines.join('\n'));
    const sh = `bash ${name} > ${name}.part 2>&1; mv ${name}.part ${name}.out`;
    const { run_id } = await scene.chat.send(steps({ sh }, { say: 'Done.' }));
    const output = async () => {
      await eventually(() => existsSync(scene.file(`${name}.out`)), 'the script to end');
      return readFileSync(scene.file(`${name}.out`), 'utf8').trimEnd().split('\n');
    };
    const ledger = () =>
      stack.sql('SELECT * FROM ledger WHERE run_id = $1 ORDER BY created_at', run_id);
    return { run_id, output, ledger };
  }

  async function run(...lines: string[]) {
    const turn = await start(...lines);
    const run = await scene.chat.ended(turn.run_id);
    return { run, lines: await turn.output(), rows: await turn.ledger() };
  }

  const cap = (usd: number) =>
    stack.admin.create('/api/budgets', {
      scope: 'agent',
      scope_id: scene.agent.id,
      period: 'month',
      usd,
    });

  return { ...scene, start, run, cap };
}
