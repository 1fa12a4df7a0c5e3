// Workloads of skills: importing many, and turns for a person who has them all.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { range } from '../support/fixtures.ts';
import { printed, skillText, writeFolder } from '../support/skills.ts';
import { LiveChat } from './live-chat.ts';
import { medianOf, millisecondsOf } from './meters.ts';
import type { Workload } from './workload.ts';

const SKILLS = 200;
const TURNS = 21;

/** Each skill has 10 kB of instructions, a script, and 50 kB of data. */
function makeArchive() {
  const folder = mkdtempSync(join(tmpdir(), 'covey-bench-'));
  for (const n of range(SKILLS))
    writeFolder(join(folder, `s${n}`), {
      'SKILL.md': skillText(
        `s${n}`,
        'Take care. '.repeat(900),
        `For job${n}, and so on. `.repeat(20),
      ),
      'run.sh': `#!/bin/sh\necho ran ${n}\n`,
      'data.txt': randomBytes(25_000).toString('hex'),
    });
  const archive = printed(folder, 'tar cz .');
  rmSync(folder, { recursive: true });
  return archive;
}

function timeCall(chat: LiveChat, name: string, args: object, expected: string) {
  return medianOf(TURNS, async () => {
    const ms = await chat.turn(['use_tool', { name, arguments: args }]);
    assert.ok(chat.check(1)[0].includes(expected), `${name} should give ${expected}`);
    return ms;
  });
}

export const skillWorkloads: Workload[] = [
  {
    name: 'skills',
    rows: [
      { label: `Skills: importing ${SKILLS}, of 12 MB, from a tar`, unit: ' ms' },
      { label: 'Skills: a turn that searches them', unit: ' ms' },
      { label: 'Skills: a turn that loads one', unit: ' ms' },
      { label: 'Skills: a turn that runs its script', unit: ' ms' },
    ],
    async measure(rig) {
      const archive = makeArchive();
      const importMs = await millisecondsOf(async () => {
        const path = '/api/skills/import?name=all.tgz&replace=true';
        assert.equal((await rig.stack.admin.create(path, archive)).items.length, SKILLS);
      });
      const chat = await LiveChat.open(rig);
      const figures = [
        importMs,
        await timeCall(chat, 'find_skills', { query: 'job7' }, 's7:'),
        await timeCall(chat, 'use_skill', { name: 's7' }, 'Take care.'),
        await timeCall(chat, 'shell', { command: '/skills/s7/run.sh' }, 'ran 7'),
      ];
      chat.close();
      return figures;
    },
  },
];
