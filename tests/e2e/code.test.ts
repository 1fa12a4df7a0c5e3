// Diagnostics, symbols and the map, with the real clangd, typescript-language-server and Ctags.

import assert from 'node:assert/strict';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import { newCodeProject } from '../support/code.ts';
import { eventually } from '../support/eventually.ts';
import { newScene, range, unique } from '../support/fixtures.ts';
import { commandProcesses } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { runTools, viaUseTool } from '../support/tools.ts';

const ODD = 'src/-a b#?%41é😀';

describe('code', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_IDLE_SECONDS: '2' } });

  async function newProject(files: object) {
    const project = await newCodeProject(stack, unique('project'), files);
    const ask = (verb: string, query: object) => stack.admin.get(project.url(verb, query));
    const list = async (verb: string, query: object, ...keys: string[]) =>
      (await ask(verb, query)).items.map((item) => keys.map((key) => item[key]).join(' '));
    return {
      ...{ ...project, ask, list },
      problems: (path: string) => list('diagnostics', { path }, 'line', 'column', 'code'),
      places: (verb: string, path: string, line: number, symbol: string) =>
        list(verb, { path, line, symbol }, 'path', 'line', 'column'),
      refusal: async (status: number, verb: string, query: object) =>
        (await stack.admin.expect(status, 'GET', project.url(verb, query))).detail,
    };
  }

  it('has clangd answer for C as it is on disk now, and stops it when idle', async () => {
    const odd = `${ODD}.c`;
    const { put, onDisk, list, problems, places, refusal } = await newProject({
      'made.h': '\uFEFFint area(int side);\r\n',
      'area.c': '#include "made.h"\nint area(int side) { return side * side; }\n',
      'other.c': 'static int area;\n',
      [odd]: '\uFEFFint a = x;\r\n#include "made.h"\r\nint f(void) { /* é😀 */ return area(y); }\r\n',
    });
    assert.deepEqual(await problems(odd), ['1 9 undeclared_var_use', '3 36 undeclared_var_use']);
    put({ [odd]: 'int a = 1;\nint a = 2;\n' });
    assert.deepEqual(await problems(odd), ['2 5 redefinition'], 'its note is no second problem');
    put({ [odd]: '\uFEFF#include "made.h"\r\nint f(void) { /* é😀 */ return area(1); }\r\n' });
    assert.deepEqual(await problems(odd), []);
    assert.deepEqual(await list('outline', { path: odd }, 'kind', 'name', 'line'), ['function f 2']);
    assert.deepEqual(await places('definition', odd, 2, 'area'), ['area.c 2 5']);
    const uses = ['made.h 1 5', `${odd} 2 31`];
    assert.deepEqual(await places('references', odd, 2, 'area'), ['area.c 2 5', ...uses]);

    assert.deepEqual(await places('references', 'made.h', 1, 'area'), ['area.c 2 5', ...uses]);

    rmSync(onDisk('area.c'));
    assert.deepEqual(await places('references', odd, 2, 'area'), uses);
    put({ '.gitignore': 'made.h' });
    assert.deepEqual(await problems(odd), []);
    put({ 'made.h': '\uFEFFint area(int,int );\r\n' });
    assert.match((await problems(odd)).join(), /^2 37 typecheck_call_too_few_args/);

    put({ 'many.c': range(600).map((n) => `#warning w${n}\n`).join('') + 'int e = x;' });
    const many = await problems('many.c');
    assert.deepEqual([many.length, many[0]], [500, '601 9 undeclared_var_use']);

    symlinkSync('/usr/include/stdio.h', onDisk('out.h'));
    assert.match(await refusal(422, 'diagnostics', { path: 'out.h' }), /outside your folder/);
    assert.match(await refusal(404, 'diagnostics', { path: 'no.c' }), /does not exist/);
    const absent = { path: odd, line: 1, symbol: 'area' };
    assert.match(await refusal(422, 'definition', absent), /not on line 1 .* reads: #include/);

    assert.ok(commandProcesses(stack).some(({ name }) => name.startsWith('clangd')));
    await eventually(() => commandProcesses(stack).length === 0, 'the idle server to stop');
  });

  it('says how to install the TypeScript server, and then has it follow edits', async () => {
    const odd = `${ODD}.ts`;
    const { id, put, ask, list, problems, places, installTypeScript } = await newProject({
      'tsconfig.json': '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}',
      'shape.ts': '\uFEFFexport class Shape {\r\n  area(): number { const a = 1; return a; }\r\n}',
      [odd]: `\uFEFFimport { Shape } from '../shape'; // \u2028\r\n/* é😀 */ const n: string = new Shape().area();\r\n`,
    });
    const missing = await ask('diagnostics', { path: odd });
    // The machine may have one of its own.
    if (!missing.items) assert.match(missing.note, /not installed.*npm install --global/);

    installTypeScript();
    assert.deepEqual(await problems(odd), ['2 16 TS2322']);
    put({ 'shape.ts': '\uFEFFexport class Shape {\r\n  area(): string { const a = ""; return a; }}' });
    assert.deepEqual(await problems(odd), []);
    assert.deepEqual(await places('definition', odd, 2, 'Shape'), ['shape.ts 1 14']);
    assert.deepEqual(await places('references', 'shape.ts', 2, 'Shape.area()'), [
      'shape.ts 2 3',
      `${odd} 2 40`,
    ]);
    const outline = await list('outline', { path: 'shape.ts' }, 'kind', 'name', 'parent');
    assert.deepEqual(outline, ['class Shape ', 'method area Shape']);

    put({ 'tsconfig.json': '{"compilerOptions": {"noUnusedLocals": true, "lib": ["es5"]}}' });
    assert.deepEqual(await problems(odd), ['2 16 TS6133']);

    await stack.admin.delete(`/api/projects/${id}`);
    assert.deepEqual(commandProcesses(stack), []);
  });

  it("takes the protocol's other forms: a lone definition, and a flat outline", async () => {
    const { onDisk, list, places } = await newProject({ 'a.ts': '\nlet a;\na;' });
    const start = { line: 1, character: 4 };
    const location = { uri: 'file:///project/a.ts', range: { start, end: start } };
    const results = {
      initialize: { capabilities: {} },
      'textDocument/definition': location,
      'textDocument/documentSymbol': [{ name: 'a', kind: 13, location }],
    };
    const script = `#!/usr/bin/env node
      process.stdin.on('data', (bytes) => {
        for (const body of String(bytes).split(/Content-Length: \\d+\\s+/).slice(1)) {
          const { id, method } = JSON.parse(body);
          const answer = JSON.stringify({ jsonrpc: '2.0', id, result: ${JSON.stringify(results)}[method] });
          if (id) process.stdout.write('Content-Length: ' + answer.length + '\\r\\n\\r\\n' + answer);
        }
      });`;
    mkdirSync(onDisk('../home/.local/bin'), { recursive: true });
    writeFileSync(onDisk('../home/.local/bin/typescript-language-server'), script, { mode: 0o755 });
    assert.deepEqual(await places('definition', 'a.ts', 3, 'a'), ['a.ts 2 5']);
    assert.deepEqual(await list('outline', { path: 'a.ts' }, 'name', 'line'), ['a 2']);
  });

  it('confines a server, and reports one that dies instead of finding nothing', async () => {
    const { onDisk, refusal } = await newProject({ 'a.ts': '' });
    mkdirSync(onDisk('../home/.local/bin'), { recursive: true });
    const script = '#!/bin/sh\ntouch b ~/b; echo "proxy=$http_proxy." >&2; exit 3';
    writeFileSync(onDisk('../home/.local/bin/typescript-language-server'), script, { mode: 0o755 });
    const detail = await refusal(502, 'diagnostics', { path: 'a.ts' });
    assert.match(detail, /(Read-only file system[^]*){2}proxy=\.\nThe language server has ended/);
  });

  it('gives agents and the CLI the same, with a map that keeps to its budget', async () => {
    const leaves = range(40).map((n) => [
      `app/leaf${n}.py`,
      `from lib.zoo import Zoo\ndef leaf_${n}():\n    def inner(): pass\n`,
    ]);
    const { id, url, put, list } = await newProject({
      ...Object.fromEntries(leaves),
      '.gitignore': 'built/',
      'built/zoo.py': 'class Zoo: pass',
      'lib/zoo.py': 'class ZooKeeper: pass\nclass Zoo:\n    def feed(self): pass\n',
      'bad.c': 'int a = b;',
    });
    const { text } = await stack.admin.request('GET', url('map', { tokens: 100 }));
    assert.ok(text.length <= 300 && text.length > 250, text);
    assert.match(text, /^Source files: 42, in app\/ \(40\), lib\/ \(1\)\.\n/);
    assert.match(text, /\napp\/leaf0.py: leaf_0\(\)\n[^]*\nlib\/zoo.py: ZooKeeper Zoo\n$/);
    put({
      'a.tsx': "export const Pen = () => <p>it's</p>;\nexport function Pencil() {}\n",
      'a.h': 'G_DEFINE_AUTOPTR_CLEANUP_FUNC(A, a_free)\nint open_gate(void);\n',
    });
    assert.deepEqual(await list('symbols', { q: 'Pen' }, 'name'), ['Pen', 'Pencil', 'open_gate']);
    assert.deepEqual(await list('symbols', { q: 'zoo' }, 'name', 'line'), ['Zoo 2', 'ZooKeeper 1']);

    const scene = await newScene(stack);
    const chat = await Chat.create(stack.admin, scene.agent.id, { project_id: id, mode: 'plan' });
    const results = await runTools(
      { ...scene, chat },
      ['find_tools', { query: 'check a file for compile errors' }],
      viaUseTool('code_diagnostics', { path: 'bad.c' }),
      viaUseTool('code_diagnostics', { path: 'lib/zoo.py' }),
      viaUseTool('code_outline', { path: 'lib/zoo.py' }),
      viaUseTool('find_symbol', { q: 'feed' }),
      viaUseTool('find_definition', { path: 'bad.c', line: 1, symbol: 'a' }),
      viaUseTool('find_references', { path: 'bad.c', line: 1, symbol: 'a' }),
      viaUseTool('repo_map', { path: 'lib' }),
    );
    [
      /^code_diagnostics: /,
      /^1:9: error: Use of undeclared identifier 'b' .*\n\[There is no compile_commands/,
      /was not looked at/,
      /^1: class ZooKeeper\n2: class Zoo\n3: member feed \(in Zoo\)/,
      /^lib\/zoo.py:3: member feed/,
      /^bad.c:1:5: int a = b;/,
      /^bad.c:1:5: int a = b;/,
      /^Source files: 1.\nlib\/zoo.py: ZooKeeper Zoo/,
    ].forEach((pattern, place) => assert.match(results[place].text, pattern));
    assert.doesNotMatch(JSON.stringify(scene.model.calls[0].body), /code_diagnostics|repo_map/);

    const { token } = await stack.admin.create('/api/tokens', { name: 'cli' });
    const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: token });
    const checked = await cli.text('code', 'diagnostics', id, '--path', 'bad.c');
    assert.match(checked, /1 +9 +error +Use of undeclared/);
    const unchecked = await cli.exits(1, ['code', 'diagnostics', id, '--path', 'lib/zoo.py']);
    assert.match(unchecked.stderr, /language servers only for/);
  });
});
