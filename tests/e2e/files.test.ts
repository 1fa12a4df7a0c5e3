import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { describe, it } from 'node:test';
import type { ToolUse } from '../fakes/scripts.ts';
import { pdfOf } from '../support/documents.ts';
import { PNG } from '../support/files.ts';
import { newPerson, newScene, range } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { runTool, runTools } from '../support/tools.ts';

describe('file tools', () => {
  const stack = useStack();

  /** A new person's own folder, filled by a command. */
  async function newFolder(command = 'true') {
    const scene = await newScene(stack, { owner: await newPerson(stack) });
    const succeed = async (name: string, args: object | string) => {
      const result = await runTool(scene, name, args);
      assert.equal(result.is_error, false, result.text);
      return result;
    };
    const sh = async (command: string) => (await succeed('shell', { command })).text;
    const refuse = async (reason: RegExp, ...calls: ToolUse[]) => {
      for (const [i, result] of (await runTools(scene, ...calls)).entries()) {
        assert.equal(result.is_error, true, JSON.stringify(calls[i]));
        assert.match(result.text, reason);
      }
    };
    const text = async (name: string, args: object) => (await succeed(name, args)).text;
    await sh(command);
    return { ...scene, succeed, text, refuse, sh };
  }

  it('write, edit and read a file, and show each change as a diff', async () => {
    const { succeed, text, refuse } = await newFolder();
    const path = 'new/deep/-a "b" $c.txt';
    const written = await succeed('write_file', { path, content: 'one\ntwo 🦜\none\n' });
    assert.equal(written.details.path, path);
    assert.ok(written.details.diff.endsWith('@@ -0,0 +1,3 @@\n+one\n+two 🦜\n+one\n'));

    const edit = { path, old_text: 'one', new_text: '1' };
    await refuse(
      /Nothing was changed.*line 1, 3/,
      ['edit_file', edit],
      ['edit_file', { ...edit, count: 3 }],
    );
    const edited = await succeed('edit_file', { ...edit, replace_all: true });
    assert.ok(edited.details.diff.endsWith('-one\n+1\n two 🦜\n-one\n+1\n'), edited.details.diff);
    assert.equal(await text('read_file', { path: `/project/${path}` }), '1\ntwo 🦜\n1\n');

    const large = await succeed('write_file', { path, content: 'a line\n'.repeat(12_000) });
    assert.ok(large.details.diff.length < 66_000);
    assert.match(large.details.diff, /not shown\n$/);
  });

  it("keep a file's mode, links, mark, line ends and foreign bytes", async () => {
    const { text, refuse, sh } = await newFolder(String.raw`
      printf '\357\273\277a\r\nb\r\n\351\000\r\n' > run; chmod 750 run; ln -s $PWD/run link
      echo a > fixed; chmod 444 fixed`);
    assert.match(await text('read_file', { path: 'link' }), /^a\nb\n\uFFFD\uFFFD\n\[Each byte/);
    await text('edit_file', { path: 'link', old_text: 'a\nb', new_text: 'x\ny' });
    assert.match(
      await sh('od -An -tx1 run; stat -c "%a %F" run link'),
      /ef bb bf 78 0d 0a 79 0d 0a e9 00 0d 0a\n750 regular file\n777 symbolic link/,
    );
    await refuse(/read-only/, ['write_file', { path: 'fixed', content: '' }]);
  });

  it('lose no edit when chats change one file at once', async () => {
    const { chat, sh } = await newFolder('seq -f old%g 0 5 > shared; seq 300000 >> shared');
    const scenes = await Promise.all(range(6).map(() => newScene(stack, { owner: chat.client })));
    await Promise.all(
      scenes.map((scene, i) =>
        runTool(scene, 'edit_file', { path: 'shared', old_text: `old${i}`, new_text: 'new' }),
      ),
    );
    assert.match(await sh('grep -c new shared'), /^6\b/);
  });

  it('read a long file in parts that fit and that join up', async () => {
    const { succeed } = await newFolder('seq 15000 > long');
    const parts = [];
    for (let start_line = 1; start_line;) {
      const { text, trimmed } = await succeed('read_file', { path: 'long', start_line });
      assert.equal(trimmed, false);
      parts.push(text.slice(0, text.indexOf('[')));
      start_line = Number(/start_line (\d+)/.exec(text)?.[1]);
    }
    assert.ok(parts.length > 2);
    assert.equal(
      parts.join(''),
      range(15000)
        .map((i) => `${i + 1}\n`)
        .join(''),
    );
  });

  it("show the model images and a PDF's text, and name what it cannot read", async () => {
    const { model, text, refuse } = await newFolder(String.raw`
      echo ${PNG.toString('base64')} | base64 -d > dot; cp dot big.png; truncate -s 4M big.png
      cp /bin/true program; printf '\377\376h\000' > wide; echo %PDF-1.4 > broken.pdf`);
    await text('read_file', { path: 'dot' });
    assert.ok(JSON.stringify(model.calls.at(-1).body).includes(PNG.toString('base64')));

    await text('write_file', { path: 'a.pdf', content: pdfOf('First words', 'Last words') });
    assert.match(
      await text('read_file', { path: 'a.pdf' }),
      /^\[Page 1\]\nFirst words\n\[Page 2\]\nLast words/,
    );
    await text('write_file', { path: 'scan.pdf', content: pdfOf('') });
    for (const [path, reason] of Object.entries({
      'scan.pdf': /no text/,
      'broken.pdf': /pdftotext failed: \w/,
      'big.png': /smaller copy/,
      program: /binary file/,
      wide: /UTF-16/,
      missing: /does not exist/,
      '.': /is a folder/,
      'dot/a': /needs a folder/,
    }))
      await refuse(reason, ['read_file', { path }]);
  });

  it("write_file keeps a replaced file's byte order mark and CRLF", async () => {
    const { text } = await newFolder(String.raw`printf '\357\273\277a\r\n' > t.csv`);
    await text('write_file', { path: 't.csv', content: 'b\n' });
    assert.match(await text('shell', { command: 'od -An -tx1 t.csv' }), /ef bb bf 62 0d 0a/);
  });

  it('list, glob and grep, past .git and what is ignored', async () => {
    const { text, refuse } = await newFolder(String.raw`
      mkdir -p 'src/[id]/lib' .git built; echo built > .gitignore; mkfifo pipe; ln -s /usr usr
      printf 'one\r\nNeedle\r\n' | tee a.c 'src/[id]/lib/b.c' src/c.h .git/d.c built/e.c
      seq 99999 > src/many`);
    assert.equal(
      await text('list_files', {}),
      '.git/\n.gitignore (6 bytes)\na.c (13 bytes)\nbuilt/\npipe (not a file)\nsrc/\nusr -> /usr\n',
    );
    assert.equal(await text('glob', { pattern: '*.c' }), 'a.c\nsrc/[id]/lib/b.c\n');
    assert.equal(await text('glob', { pattern: './*.c' }), 'a.c\n');
    assert.equal(await text('glob', { pattern: '/project/src/**/*.{h,x}' }), 'src/c.h\n');
    assert.equal(await text('glob', { pattern: 'lib/*', path: 'src/[id]' }), 'src/[id]/lib/b.c\n');

    assert.doesNotMatch(await text('glob', { pattern: '**/*' }), /built/);
    assert.equal(
      await text('glob', { pattern: 'src/**' }),
      'src/[id]/lib/b.c\nsrc/c.h\nsrc/many\n',
    );

    const pattern = '^needle$';
    assert.match(await text('grep', { pattern }), /Nothing matches/);
    assert.equal(
      await text('grep', { pattern, ignore_case: true, glob: '*.h', context: 1 }),
      'src/c.h-1-one\nsrc/c.h:2:Needle\n',
    );
    assert.equal(await text('grep', { pattern: 'Ne', path: 'built' }), 'built/e.c:2:Needle\n');
    assert.match(await text('grep', { pattern: '--help' }), /Nothing matches/);
    assert.match(await text('grep', { pattern: '\\d' }), /^(src\/many:\d+:\d+\n)+\[There is more/);
    await refuse(/unclosed group/, ['grep', { pattern: '(' }]);
  });

  it('stay inside the folder, and do not wait on a pipe', async () => {
    const { refuse } = await newFolder(
      'ln -s /usr out; ln -s .. up; ln -s /tmp/none lost; mkfifo pipe',
    );
    const everyTool = (path: string): ToolUse[] => [
      ['read_file', { path }],
      ['send_file', { path }],
      ['list_files', { path }],
      ['glob', { path, pattern: '*' }],
      ['grep', { path, pattern: 'a' }],
      ['write_file', { path, content: '' }],
      ['edit_file', { path, old_text: 'a', new_text: 'b' }],
    ];
    for (const path of ['../usr/bin/env', '/dev/zero', 'out/bin/env', 'up/tmp/new'])
      await refuse(/outside your folder/, ...everyTool(path));
    await refuse(/link that leads to nothing/, ...everyTool('lost'));
    await refuse(/is a pipe/, ...everyTool('pipe'));
  });

  it('send any file of up to 50 MiB to the person, and not to the model', async () => {
    const { chat, model, succeed, refuse, sh } = await newFolder(`
      mkdir out; head -c 50M /dev/urandom > out/data.bin; truncate -s 52428801 over
      touch empty; echo private-words > note.txt`);
    const [file] = (await succeed('send_file', { path: 'out/data.bin' })).attachments;
    assert.deepEqual([file.name, file.media_type], ['data.bin', 'application/octet-stream']);
    const { url, headers } = chat.client;
    const response = await fetch(`${url}/api/attachments/${file.id}/content`, { headers });
    const sum = createHash('md5')
      .update(Buffer.from(await response.arrayBuffer()))
      .digest('hex');
    assert.match(await sh('md5sum out/data.bin'), RegExp(sum));

    assert.equal((await succeed('send_file', { path: 'empty' })).attachments[0].size, 0);
    await succeed('send_file', { path: 'note.txt' });
    assert.equal(JSON.stringify(model.calls.at(-1).body).split('private-words').length, 2);
    await refuse(/limit of 50 MiB/, ['send_file', { path: 'over' }]);
  });

  it('replace bad bytes in arguments, names and output by one rule (fault 37)', async () => {
    const { chat, succeed, text } = await newFolder(
      String.raw`printf 'found\377\355\240\200\n' > "$(printf 'b\377')"`,
    );
    const written = await succeed(
      'write_file',
      String.raw`{"path":"a\u0000","content":"x\u0000y\ud800z"}`,
    );
    assert.equal(written.details.path, 'a\uFFFD');
    assert.equal(await text('read_file', { path: 'a\uFFFD' }), 'x\uFFFDy\uFFFDz');
    assert.equal(await text('list_files', {}), 'a\uFFFD (9 bytes)\nb\uFFFD (10 bytes)\n');
    assert.match(await text('grep', { pattern: 'found' }), /^b\uFFFD:1:found\uFFFD+\n$/);

    await chat.ask('afterwards');
    assert.ok((await chat.client.get('/api/search?q=afterwards')).items.length > 0);
  });
});
