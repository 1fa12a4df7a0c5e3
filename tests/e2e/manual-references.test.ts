// Whatever the manual names is there: pages, headings, files, commands, operations and settings.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { BIN, ROOT, run } from '../support/launcher.ts';
import { PAGES } from '../support/manual.ts';

const FILES = ['README.md', 'CONTRIBUTING.md', ...PAGES.map((page) => `docs/${page}.md`)];

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const proseOf = (path: string) => read(path).replaceAll(/^ *```.*?^ *```/gms, '');

/** Fails with each match, in any page, that does not hold. There must be some to try. */
function assertEach(
  pattern: RegExp,
  holds: (match: string[], file: string) => unknown,
  text = read,
) {
  const all = FILES.flatMap((file) =>
    [...text(file).matchAll(pattern)].map((match) => ({ file, match })),
  );
  assert.ok(all.length > 0);
  const wrong = all.filter(({ file, match }) => !holds(match, file));
  assert.deepEqual(
    wrong.map(({ file, match }) => `${file}: ${match[0]}`),
    [],
  );
}

/** As GitHub makes them. */
const anchorsOf = (path: string) =>
  [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  const openapi = () => JSON.parse(readFileSync(join(BIN, '../openapi.json'), 'utf8'));

  it('links only to pages and headings that exist', () => {
    const leads = ([, path, anchor]: string[], file: string) => {
      const target = path ? join(dirname(file), path) : file;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
    };
    assertEach(/\]\((?!\w+:)([^)#\s]*)(?:#([^)]*))?\)(?!`)/g, leads, proseOf);
  });

  it('has every page in the README', () => {
    assert.deepEqual(
      PAGES.filter((page) => !read('README.md').includes(`(docs/${page}.md)`)),
      [],
    );
  });

  it('names only source files that exist', () => {
    const folders = 'cli|common|deploy|migrations|mk|nginx|services|tests|web';
    const path = RegExp(`\`((?:${folders})/[a-z0-9_./-]*)\``, 'g');
    assertEach(path, ([, path]) => existsSync(join(ROOT, path)));
  });

  it('names only targets that make has', async () => {
    const { stdout } = await run('grep', ['-rhoE', '^[a-z0-9-]+:', 'Makefile', 'mk'], {
      cwd: ROOT,
    });
    const isListed = ([, target]: string[]) => stdout.split('\n').includes(`${target}:`);
    assertEach(/(?:`|^|sudo |&& )make ([a-z][a-z0-9-]*)(?=`| +[#A-Z]|$)/gm, isListed);
  });

  it('names only commands that covey has', async () => {
    const { stdout } = await run(join(BIN, 'covey'), ['--help']);
    const [commands, nouns] = stdout.replaceAll(/\n {10,}/g, ' ').split('Nouns and their verbs');
    const exists = ([, first, verb]: string[]) =>
      commands.includes(`\n  ${first} `) ||
      RegExp(`\n  ${first} ${verb ? `(.* )?${verb}(,|\n)` : ''}`).test(nouns);
    assertEach(/`covey ([a-z][a-z-]*)(?: ([a-z][a-z-]*))?/g, exists);
  });

  it('names only operations that the API has', () => {
    const paths = Object.entries<object>(openapi().paths);
    const exists = ([, method, named]: string[]) =>
      paths.some(
        ([path, methods]) =>
          method.toLowerCase() in methods &&
          RegExp(`^${path.replaceAll(/\{\w+\}/g, '[^/]+')}$`).test(named),
      );
    assertEach(/`(GET|POST|PATCH|PUT|DELETE) (\/(?:api|v1)\/[^`? …]*)[`? ]/g, exists);
  });

  it('names only settings that something reads', async () => {
    const sources = [
      'cli',
      'common',
      'deploy',
      'services',
      'tests/support',
      'tests/unit',
      'docker-compose.yml',
    ];
    const { stdout } = await run('grep', ['-rhoE', 'COVEY_[A-Z_]+', ...sources], { cwd: ROOT });
    const known = new Set(stdout.split('\n'));
    assertEach(/\bCOVEY_[A-Z_]*[A-Z]\b/g, ([name]) => known.has(name));
  });
});
