// What language servers, symbol search and the map take, through the API.

import assert from 'node:assert/strict';
import { newCodeProject } from '../support/code.ts';
import { range, unique } from '../support/fixtures.ts';
import { medianMs, millisecondsOf } from './meters.ts';
import type { Rig } from './rig.ts';
import type { Workload } from './workload.ts';

const FILES = 50_000;
const TIMES = 5;

const pathOf = (n: number) => `part${Math.floor(n / 1000)}/module${Math.floor(n / 20)}/file${n}.h`;
const header = (n: number) =>
  (n > 0 ? `#include "${pathOf(Math.floor(n / 20))}"\n` : '') +
  range(50)
    .map((line) => `int value_${n}_${line}(int count, const char *label, long size);\n`)
    .join('');

type Project = Awaited<ReturnType<typeof newCodeProject>>;
let large: Project;

/** The first check, and then those after an edit. */
async function checks({ api }: Rig, project: Project, path: string, wrong: (name) => string) {
  const check = async () => {
    const name = unique('name').replace(/\W/g, '');
    project.put({ [path]: wrong(name) });
    const { items } = await api.json(project.url('diagnostics', { path }));
    assert.ok(items[0].message.includes(name));
  };
  return [await millisecondsOf(check), await medianMs(TIMES, check)];
}

const inC = (name: string) => `#include <stdio.h>\nint a = ${name};\n`;

export const codeWorkloads: Workload[] = [
  {
    name: 'diagnostics',
    rows: [
      { label: 'Diagnostics of a C file: the first', unit: ' ms' },
      { label: 'The same after an edit', unit: ' ms' },
      { label: 'Of a TypeScript file: the first', unit: ' ms' },
      { label: 'The same after an edit', unit: ' ms' },
    ],
    async measure(rig) {
      const project = await newCodeProject(rig.stack, unique('project'), { 'tsconfig.json': '{}' });
      project.installTypeScript();
      const figures = [
        ...(await checks(rig, project, 'a.c', inC)),
        ...(await checks(rig, project, 'a.ts', (name) => `export const a = ${name};\n`)),
      ];
      await rig.stack.admin.delete(`/api/projects/${project.id}`);
      return figures;
    },
  },
  {
    name: 'map',
    rows: [
      { label: 'The map of a project of 50,000 files', unit: ' ms' },
      { label: 'Find a symbol there', unit: ' ms' },
      { label: 'Diagnostics there, after an edit', unit: ' ms' },
    ],
    async prepare({ stack }) {
      large = await newCodeProject(stack, unique('project'));
      for (const n of range(FILES)) large.put({ [pathOf(n)]: header(n) });
    },
    async measure(rig) {
      const { admin } = rig.stack;
      const map = async () =>
        assert.match((await admin.request('GET', large.url('map', {}))).text, /value_1_0\(\)/);
      const find = async () => {
        const { items } = await rig.api.json(large.url('symbols', { q: 'value_31337_49' }));
        assert.equal(items.length, 1);
      };
      const [, edited] = await checks(rig, large, 'a.c', inC);
      return [await medianMs(TIMES, map), await medianMs(TIMES, find), edited];
    },
  },
];
