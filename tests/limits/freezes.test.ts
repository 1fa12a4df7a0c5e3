// How long a frozen process can hold up those who call it. These wait in real time, but idly.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { descendants, signal } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

describe('a freeze', () => {
  const stack = useStack();

  it('of PostgreSQL ends in a 503, and the same copies go on when it wakes', { timeout: 120_000 }, async (t) => {
    const { chat } = await newScene(stack);
    await chat.ask('Before');
    const pid = stack.launcher.pidOf('postgres');
    const processes = [{ pid }, ...descendants(pid)];
    const thaw = () => processes.forEach((each) => signal(each.pid, 'SIGCONT'));
    t.after(thaw);
    const copy = stack.launcher.pidOf('chat-1');

    for (const each of processes) signal(each.pid, 'SIGSTOP');
    const refusals = await Promise.all([
      stack.admin.refused(503, 'GET', '/api/agents'),
      stack.admin.refused(503, 'POST', `${chat.path}/messages`, { text: 'During' }),
    ]);
    assert.match(refusals[0], /database is unavailable/);
    thaw();

    await stack.ready();
    await chat.ask('After');
    assert.equal(stack.launcher.pidOf('chat-1'), copy);
  });

  it('of a service ends that copy, and its successor answers', { timeout: 120_000 }, async () => {
    const frozen = stack.launcher.pidOf('storage');
    stack.launcher.freeze('storage');
    await stack.admin.refused(503, 'GET', '/api/agents');
    await eventually(() => stack.admin.get('/api/agents'));
    assert.notEqual(stack.launcher.pidOf('storage'), frozen);
  });
});
