// Gives one program a disk of its own, of any size.

import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { BIN, type Env } from '../support/launcher.ts';
import { useStack } from '../support/stack.ts';

// What is used of a tmpfs takes memory, so a large disk that is nearly full cannot be made of one.
const ENLARGER = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/statvfs.h>
#define ENLARGE(name, Place)                                       \\
    int name(Place place, struct statvfs64 *disk)                  \\
    {                                                              \\
        typeof(name) *real = dlsym(RTLD_NEXT, #name);              \\
        int result = real(place, disk);                            \\
        if (result == 0 && disk->f_frsize > 0)                     \\
            disk->f_blocks += (1ULL << 40) / disk->f_frsize;       \\
        return result;                                             \\
    }
ENLARGE(statvfs64, const char *)
ENLARGE(fstatvfs64, int)`;

/** Gives a library for LD_PRELOAD by which each disk seems to have 1 TiB more, all of it in use. */
export function buildEnlarger(folder: string) {
  const library = join(folder, 'enlarger.so');
  execFileSync('gcc', ['-shared', '-fPIC', '-o', library, '-xc', '-'], { input: ENLARGER });
  return library;
}

interface Disk {
  service: string;
  /** The variable that names the folder where the disk is to be. */
  at: 'TMPDIR' | 'COVEY_SANDBOX_FOLDERS';
  freeMiB: number;
  isLarge?: boolean;
}

/** As useStack(), with a tmpfs that only that service sees. It starts with the same folders, empty. */
export function useStackWithDisk({ service, at, freeMiB, isLarge }: Disk, env: Env = {}) {
  const folder = fs.mkdtempSync(join(tmpdir(), 'covey-disk-'));
  before(() => {
    const wrapper = join(folder, `covey-${service}`);
    const program = `$(dirname $0)/${service}`; // the sandbox sees the folder in another place
    fs.chmodSync(folder, 0o755);
    fs.cpSync(BIN, folder, { recursive: true });
    fs.mkdirSync(join(folder, 'disk'));
    fs.renameSync(wrapper, join(folder, service));
    const inside = `mount -t tmpfs -o size=${freeMiB}m small $${at} &&
      for name in $(ls $${at} | xargs); do mkdir $${at}/\\$name; done &&
      exec unshare --map-user=$(id -u) --map-group=$(id -g) \\
        env LD_PRELOAD=${isLarge ? buildEnlarger(folder) : ''} ${program}`;
    const script = `#!/bin/sh
      [ $# = 0 ] || exec ${program} "$@"
      ${at === 'TMPDIR' ? `export TMPDIR=${folder}/disk` : ''}
      exec unshare --map-root-user --mount sh -c "${inside}"`;
    fs.writeFileSync(wrapper, script, { mode: 0o755 });
  });
  const stack = useStack({ env: { ...env, COVEY_BIN: folder } });
  after(() => fs.rmSync(folder, { recursive: true }));
  return stack;
}
