// The limits that depend on how large a disk is, and how full.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { describe } from 'node:test';
import { say } from '../fakes/scripts.ts';
import { Chat } from '../support/chat.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { startTools } from '../support/tools.ts';
import { useStackWithDisk } from './disks.ts';
import { MIB, trialsOn, whole } from './trials.ts';

for (const [kept, disk] of [
  ['a tenth of a small one', { freeMiB: 20 }],
  ['256 MiB of a large one', { freeMiB: 256 + 18, isLarge: true }],
] as const)
  describe("a limit on an export's disk", () => {
    const stack = useStackWithDisk({ service: 'storage', at: 'TMPDIR', ...disk });

    trialsOn(stack).holds(
      kept,
      [17, 100],
      /503.*No space/,
      async (mib) => {
        const person = await newPerson(stack);
        for (const i of range(mib))
          await person.upload(
            `${i}.pdf`,
            Buffer.concat([Buffer.from('%PDF-1.4\n'), randomBytes(MIB)]),
          );
        const { status, bytes, text } = await person.request('GET', '/api/me/export');
        if (status !== 200) throw new Error(text);
        assert.ok(bytes.length > mib * MIB);
      },
      { cpuMs: 8000, overCpuMs: 8000 },
    );
  });

describe("a limit on a project's copy", () => {
  const stack = useStackWithDisk(
    { service: 'sandbox', at: 'COVEY_SANDBOX_FOLDERS', freeMiB: 200 },
    { COVEY_SANDBOX_KEY: SANDBOX_KEY, COVEY_SANDBOX_SPARE_DISK_MB: '0' },
  );
  const { holds, get, post } = trialsOn(stack);

  // The files are sparse, so that only their copies fill the disk.
  holds('a quarter of the free disk', [12, 120], /Cut at 12\./, async (count) => {
    const { id } = await post('/api/projects', { name: 'a' });
    await runInside(stack, id, `seq ${count} | xargs truncate -s 4M`);
    const { agent, model } = await newScene(stack, { script: say('Done.') });
    const chat = await Chat.create(stack.admin, agent.id, { project_id: id });
    const run = await startTools({ model, chat }, ['shell', { command: 'rm *' }]);
    await chat.ended(run);
    const { items } = await get(`/api/runs/${run}/edits`);
    await stack.admin.delete(`/api/projects/${id}`);
    assert.equal(items.length, count);
    whole(items.filter(({ problem }) => problem !== 'no_copy').length, count);
  });
});
