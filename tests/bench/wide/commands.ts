// The commands that are not made from an operation.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { Cli } from '../../support/cli.ts';
import { unique } from '../../support/fixtures.ts';
import { millisecondsOf } from '../meters.ts';
import { cliOf } from './callers.ts';
import { onBoth, type Both, type Scene } from './site.ts';
import type { Timings } from './timings.ts';

export const UNTIMED_COMMANDS: Record<string, string> = {
  backup: '`backup` and `gigabytes` time it',
  restore: '`backup` and `gigabytes` time it',
  'rotate-key': 'it takes a backup and restarts every service',
  terminal: 'it stays attached; `echo` times its keys',
  chats_events: 'it never ends',
  events_watch: 'it never ends',
  account_login: 'its command is `login`',
  account_logout: 'its command is `logout`',
  webhooks_receive: 'it cannot sign a request',
  providers_pull: 'it follows the download to its end',
  sso_start: 'only a browser can follow it',
  sso_callback: 'only a browser can follow it',
  account_export: 'it takes seconds, which its operation shows',
};

const EXCUSES = { login: 'hashes a password', run: 'calls a provider' };

const withSavedLogin = ({ stack }: Scene) => new Cli({ XDG_CONFIG_HOME: join(stack.home, 'cli') });

function logIn(scene: Scene) {
  const { url, email, password } = scene.member;
  return withSavedLogin(scene).exits(0, ['login', url, '--email', email, '--password=-'], password);
}

/** Quits as soon as the chat's history has been shown. */
async function openChat({ member, world }: Scene) {
  const running = cliOf(member).atTerminal('chat', '--chat', world.ids.chats);
  const isAtPrompt = () => /Ctrl-D leaves[^]*> /.test(running.stdout);
  while (!isAtPrompt()) await once(running.child.stdout, 'data');
  running.child.stdin.write('\x04');
  assert.equal((await running.ended).status, 0);
}

const COMMANDS: Record<string, (scene: Scene) => Promise<unknown>> = {
  help: ({ member }) => cliOf(member).text('help'),
  login: logIn,
  logout: (scene) => withSavedLogin(scene).text('logout'),
  run: ({ member, world }) => cliOf(member).text('run', '--agent', world.marker, '--prompt', 'Hi'),
  chat: openChat,
  mcp: ({ member, world }) =>
    cliOf(member).exits(0, ['mcp'], `${JSON.stringify(world.bodies.tools_mcp)}\n`),
  extension: ({ member, stack }) =>
    cliOf(member).text('extension', 'new', join(stack.home, unique('extension'))),
  // It exits with 1 if it finds anything, such as that there is no backup.
  doctor: ({ stack }) => stack.operate(['doctor']).catch((error) => assert.equal(error.code, 1)),
  'reset-link': ({ stack }) => stack.resetLink(stack.admin.email),
};

export async function timeOwnCommands(scenes: Both<Scene>, timings: Timings, times: number) {
  const help = await cliOf(scenes[0].member).text('help');
  for (const [, name] of help.split('Nouns')[0].matchAll(/^ {2}([a-z-]+) {2}/gm))
    assert.ok(name in COMMANDS || name in UNTIMED_COMMANDS, `covey ${name} is untimed`);

  for (let n = 0; n < times; n++)
    for (const [name, run] of Object.entries(COMMANDS))
      timings.add(name, await onBoth(scenes, (s) => millisecondsOf(() => run(s))), EXCUSES[name]);
}
