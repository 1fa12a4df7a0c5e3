// Puts source files, and TypeScript's language server, straight into a folder.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from './launcher.ts';
import type { Stack } from './stack.ts';

export async function newCodeProject(stack: Stack, name: string, files: object = {}) {
  const { id } = await stack.admin.create('/api/projects', { name });
  await stack.admin.get(`/api/folders/${id}/files`);
  const folder = join(stack.home, 'folders', stack.store, id);
  const onDisk = (path: string) => join(folder, 'files', path);

  function put(files: object) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(onDisk(path)), { recursive: true });
      writeFileSync(onDisk(path), text);
    }
  }

  /** Started by root, Covey runs as another user, who must be able to delete it all. */
  function handOver() {
    execFileSync('chown', ['--recursive', `--reference=${folder}`, folder]);
  }

  /** As `npm install --global --prefix ~/.local` does. */
  function installTypeScript() {
    const prefix = join(folder, 'home/.local');
    for (const name of ['typescript', 'typescript-language-server'])
      cpSync(join(ROOT, 'tests/node_modules', name), join(prefix, 'lib/node_modules', name), {
        recursive: true,
      });
    mkdirSync(join(prefix, 'bin'));
    symlinkSync(
      '../lib/node_modules/typescript-language-server/lib/cli.mjs',
      join(prefix, 'bin/typescript-language-server'),
    );
    handOver();
  }

  const url = (verb: string, query: object) =>
    `/api/folders/${id}/${verb}?${new URLSearchParams({ ...query })}`;
  put(files);
  return { id, url, onDisk, put, installTypeScript };
}
