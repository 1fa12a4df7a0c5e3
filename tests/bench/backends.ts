// Reading a file, which is one command, on each kind of backend that needs no container engine.

import assert from 'node:assert/strict';
import { Host } from '../support/backends.ts';
import { unique } from '../support/fixtures.ts';
import { medianMs } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const TIMES = 51;

async function readOn({ api, stack }: Rig, backend?: { id: string }) {
  const project = await stack.admin.create('/api/projects', { name: 'B', backend_id: backend?.id });
  const path = `/api/folders/${project.id}/file`;
  await stack.admin.expect(200, 'POST', path, { path: 'a', text: 'Hello' });
  const read = async () => assert.equal((await api.json(`${path}?path=a`)).text, 'Hello');
  const ms = await medianMs(TIMES, read);
  await stack.admin.delete(`/api/projects/${project.id}`);
  return ms;
}

async function measure(rig: Rig) {
  const add = (fields) => rig.stack.admin.create('/api/backends', { name: unique('b'), ...fields });
  const [byHttps, bySsh] = [new Host(), new Host()];
  try {
    const [remote, ssh] = [await add(await byHttps.serve()), await add(await bySsh.serveSsh())];
    bySsh.authorize(ssh);
    const figures = [await readOn(rig), await readOn(rig, remote), await readOn(rig, ssh)];
    for (const { id } of [remote, ssh]) await rig.stack.admin.delete(`/api/backends/${id}`);
    return figures;
  } finally {
    await Promise.all([byHttps.stop(), bySsh.stop()]);
  }
}

export const backendWorkloads: Workload[] = [
  {
    name: 'backends',
    rows: [
      { label: 'Reading a file in the built-in sandbox', unit: ' ms' },
      { label: 'The same on another host, by HTTPS', unit: ' ms' },
      { label: 'The same by SSH', unit: ' ms' },
    ],
    measure,
  },
];
