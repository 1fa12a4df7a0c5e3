// Turns a page's examples into the script that its reader would type, and runs it.

import assert from 'node:assert/strict';
import { examplesOf } from '../support/manual.ts';
import type { Edit, Reader } from './reader.ts';
import { SCENES } from './scenes.ts';

/** What needs root, Docker or the internet is for `make test-install` and `make test-compose`. */
const CHANGES_THE_MACHINE =
  /^(sudo|docker|make|ssh|deploy\/|covey-server|cat \/etc|cd tests|echo \w+=|(COMPOSE|COVEY)_\w+=)/;

const ADDRESS = /(?<!--checklist .*)(?:--url |--host |(?=http))(\S+)/g;

export function scriptOf(page: string) {
  const lines = examplesOf(page)
    .join('')
    .split(/(?<!\\)\n/);
  return lines.filter((line) => line.trim() && !CHANGES_THE_MACHINE.test(line)).join('\n');
}

function edited(script: string, edits: Edit[]) {
  for (const [printed, meant] of edits) {
    const pattern = typeof printed === 'string' ? printed : RegExp(printed, 'gm');
    const changed = script.replaceAll(pattern, meant);
    assert.notEqual(changed, script, `The page no longer says ${printed}`);
    script = changed;
  }
  return script;
}

/** An example that is added to a page must not reach the real service. */
function assertStaysHere(script: string) {
  const commands = script.replaceAll('\\\n', '').replaceAll(/ # .*/g, '');
  for (const [, address] of commands.matchAll(ADDRESS))
    assert.match(address, /^(https?:\/\/)?127\.0\.0\.1\b|^unix:|^"\$COVEY_HOME/);
  assert.doesNotMatch(commands, /(providers|connectors) create(?!.*127\.0\.0\.1:)/);
}

export async function follow(page: string, reader: Reader) {
  const { edits = [], prints } = await SCENES[page](reader);
  const script = edited(scriptOf(page), edits);
  assertStaysHere(script);
  try {
    await reader.shell.run(script, prints);
  } finally {
    // So that the next page's names mean its own records.
    const rename = (table: string) => `UPDATE ${table} SET name = name || ' of ${page}.md'
      WHERE owner_id = '${reader.me.id}';`;
    await reader.stack.sql(['providers', 'agents'].map(rename).join(''));
  }
}
