// Holds processes to a share of a core, each in a control group of its own.

import { accessSync, constants, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const IS_VERSION_1 = existsSync('/sys/fs/cgroup/cpu');
const TOP = IS_VERSION_1 ? '/sys/fs/cgroup/cpu' : '/sys/fs/cgroup';
/** The least that Linux takes, which makes the pauses as short as they can be. */
const QUOTA_US = 1000;

const set = (group: string, file: string, value: unknown) =>
  writeFileSync(join(group, file), String(value), { flag: 'r+' });

/** Gives the reason if quotas cannot be set here. */
export function whyNoQuotas() {
  try {
    accessSync(TOP, constants.W_OK);
    return undefined;
  } catch {
    return `holding a process to a share of a core needs the right to write to ${TOP}`;
  }
}

/** The group that a process is in: see cgroups(7). */
function groupOf(pid: number) {
  const line = IS_VERSION_1 ? /^\d+:(?:.*,)?cpu(?:,.*)?:(.*)/m : /^0::(.*)/m;
  return join(TOP, line.exec(readFileSync(`/proc/${pid}/cgroup`, 'utf8'))![1]);
}

/** Gives a function that lets the process go. */
function hold(pid: number, share: number) {
  const [before, group] = [groupOf(pid), join(TOP, `covey-bench-${pid}`)];
  const periodUs = Math.round(QUOTA_US / share);
  mkdirSync(group);
  if (IS_VERSION_1) {
    set(group, 'cpu.cfs_period_us', periodUs);
    set(group, 'cpu.cfs_quota_us', QUOTA_US);
  } else set(group, 'cpu.max', `${QUOTA_US} ${periodUs}`);
  set(group, 'cgroup.procs', pid);
  return () => {
    if (existsSync(`/proc/${pid}`)) set(before, 'cgroup.procs', pid);
    rmdirSync(group);
  };
}

export async function whileHeld<T>(pids: number[], share: number, work: () => Promise<T>) {
  const releases: (() => void)[] = [];
  try {
    for (const pid of pids) releases.push(hold(pid, share));
    return await work();
  } finally {
    for (const release of releases) release();
  }
}
