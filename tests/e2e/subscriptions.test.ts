// Webhooks that go out. Every receiver is a server of the test's own, on loopback.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { Webhook } from 'standardwebhooks';
import { refuse, say, stall } from '../fakes/scripts.ts';
import { redirect, serve, Site, type Page } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, unique, type Person } from '../support/fixtures.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, pendingApproval, startTools } from '../support/tools.ts';

const RUN_EVENTS = ['run.completed', 'run.failed', 'run.cancelled'];

describe('outbound webhooks', () => {
  const stack = useStack({ env: { COVEY_RETRY_MS: '10', COVEY_PLATFORM_MS: '1500' } });
  const site = new Site();
  let member: Person;

  before(async () => {
    await site.start();
    member = await newPerson(stack);
  });
  after(() => site.stop());

  const answer = (status: number, headers = {}) =>
    serve('text/plain', 'An answer', status, headers);

  /** The receiver gives these answers in turn, and then 200. */
  async function subscribe(owner: Person, events: string[], ...answers: Page[]) {
    const url = site.put(`/${unique('in')}`, (...visit) =>
      (answers.shift() ?? answer(200))(...visit),
    );
    const { id, secret } = await owner.create('/api/subscriptions', {
      name: 'Mine',
      url,
      events,
    });
    const path = `/api/subscriptions/${id}`;
    const visits = () => site.visits.filter((visit) => visit.url.href === url);
    const verify = (visit, key = secret) =>
      new Webhook(key).verify(visit.body, visit.headers) as { type; timestamp; data };
    const deliveries = () => owner.list(`/api/deliveries?connector_id=${id}`);

    async function heard(count: number) {
      await eventually(() => visits().length >= count);
      return visits().map((visit) => verify(visit));
    }
    async function ping() {
      const { delivery_id } = await owner.expect(202, 'POST', `${path}/ping`);
      return eventually(async () => {
        const delivery = await owner.get(`/api/deliveries/${delivery_id}`);
        return delivery.finished_at && delivery;
      });
    }
    return { id, secret, path, visits, verify, deliveries, heard, ping };
  }

  it('tell of a task that has completed', async () => {
    const owner = await newPerson(stack, 'admin');
    const { heard } = await subscribe(owner, ['task.completed', 'task.failed']);
    await owner.create('/api/tasks', { title: 'Decide' });
    await owner.patch('/api/tasks/T-1', { status: 'completed', result: 'Yes' });
    const [{ type, data }] = await heard(1);
    assert.deepEqual([type, data.key, data.text], ['task.completed', 'T-1', 'Yes']);
  });

  it("tell of a person's own events, in order, as the standard's library verifies", async () => {
    const owner = await newPerson(stack, 'admin');
    const all = await subscribe(owner, [
      ...RUN_EVENTS,
      'approval.requested',
      'notification.created',
    ]);
    const failures = await subscribe(owner, ['run.failed']);
    const theirs = await newScene(stack, { owner: member });
    await theirs.chat.ask('Not for others');

    const scene = await newScene(stack, { owner });
    const { chat, model, agent } = scene;
    model.next(say('Done "é" 😀\n'));
    const reply = await chat.ask('Hello');
    model.next(refuse(400));
    const failed = await chat.askInVain('Again');
    const parked = await startTools(scene, agentCreation(scene).use);
    const approval = await pendingApproval(chat, parked);
    await chat.cancel(parked);
    await share(member, { chat_id: theirs.chat.id }, owner, 'view');

    const events = await all.heard(5);
    assert.deepEqual(
      events.map(({ type }) => type),
      [
        'run.completed',
        'run.failed',
        'approval.requested',
        'run.cancelled',
        'notification.created',
      ],
    );
    const [completed, failure, request, cancelled, notification] = events.map(({ data }) => data);
    assert.deepEqual(
      [completed.id, completed.chat_id, completed.agent_id, completed.text],
      [reply.run_id, chat.id, agent.id, reply.text],
    );
    assert.deepEqual([failure.id, failure.error, failure.text], [failed.id, failed.error, null]);
    assert.deepEqual(
      [request.id, request.tool, cancelled.id],
      [approval.id, approval.tool, parked],
    );
    assert.match(notification.text, /shared/);
    assert.ok(Math.abs(Date.parse(events[0].timestamp) - Date.now()) < 600_000);
    assert.equal((await failures.heard(1))[0].data.id, failed.id);
    assert.equal((await failures.deliveries()).length, 1);

    assert.deepEqual(await owner.list('/api/connectors'), []);
    assert.deepEqual(await stack.admin.list(`/api/deliveries?connector_id=${all.id}`), []);
  });

  it('tell once of a run that is cancelled as it works, or steered', async () => {
    const owner = await newPerson(stack, 'admin');
    const { heard, deliveries } = await subscribe(owner, RUN_EVENTS);
    const { chat, model } = await newScene(stack, { owner });
    model.next(stall());
    const first = await chat.send('first');
    await eventually(() => model.calls.length);
    const second = await chat.send('second');
    const third = await chat.ask('third', { queue: 'steer' });
    const events = (await heard(3)).map(({ type, data }) => `${type} ${data.id}`);
    assert.deepEqual(
      events.sort(),
      [
        `run.cancelled ${first.run_id}`,
        `run.cancelled ${second.run_id}`,
        `run.completed ${third.run_id}`,
      ].sort(),
    );
    assert.equal((await deliveries()).length, 3);
  });

  it('are tried again under the same id, until they arrive', async () => {
    const hangUp: Page = (_, response) => response.destroy();
    const longAnswer = serve('text/plain', 'x'.repeat(1_000_000));
    const { ping, visits, heard } = await subscribe(
      stack.admin,
      ['run.failed'],
      answer(500),
      hangUp,
      () => {},
      answer(404),
      answer(429, { 'retry-after': '1' }),
      longAnswer,
    );
    const { status, event } = await ping();
    assert.deepEqual([status, event, (await heard(6)).length], ['sent', 'ping', 6]);
    assert.equal(
      new Set(visits().map(({ headers, body }) => headers['webhook-id'] + body)).size,
      1,
    );
    const [asked, last] = visits()
      .slice(-2)
      .map(({ headers }) => Number(headers['webhook-timestamp']));
    assert.ok(last > asked, 'It waits as long as it is asked to');
  });

  it('wait until the date that Retry-After names', async () => {
    const date = new Date(Date.now() + 600_000).toUTCString();
    const busy = answer(503, { 'retry-after': date });
    const { path, deliveries } = await subscribe(stack.admin, ['run.failed'], busy);
    await stack.admin.expect(202, 'POST', `${path}/ping`);
    const { due_at } = await eventually(async () => (await deliveries()).find((it) => it.tries));
    assert.ok(Math.abs(Date.parse(due_at) - Date.parse(date)) < 10_000, due_at);
    await stack.admin.delete(path);
  });

  it('end in a state that says why, and follow no redirect', async () => {
    const owner = await newPerson(stack, 'admin');
    const elsewhere = site.put('/elsewhere', answer(200));
    const { ping, path, id, deliveries } = await subscribe(
      owner,
      ['run.failed'],
      redirect(elsewhere, 307),
      answer(422),
      answer(200),
      answer(503, { 'retry-after': '600' }),
      answer(503),
      answer(410),
    );
    assert.match((await ping()).error, /redirect \(307\)/);
    assert.ok(!site.visits.some(({ url }) => url.href === elsewhere));
    const refused = await ping();
    assert.deepEqual(
      [refused.status, (await owner.get(path)).problem],
      ['failed', refused.error],
    );
    await owner.expect(200, 'POST', `/api/deliveries/${refused.id}/retry`);
    await eventually(async () => (await deliveries())[0].status === 'sent');

    const late = ping();
    await eventually(async () => /503/.test((await owner.get(path)).problem));
    await stack.sql('UPDATE deliveries SET give_up_at = now() WHERE connector_id = $1', id);
    await owner.patch(path, { name: 'Mended' });
    assert.equal((await late).status, 'failed');

    assert.match((await ping()).error, /410/);
    assert.equal((await owner.get(path)).enabled, false);
    assert.match((await owner.list('/api/notifications'))[0].text, /Mended.*turned off/);
    await owner.refused(409, 'POST', `${path}/ping`);
    await owner.patch(path, { enabled: true });
    assert.equal((await ping()).status, 'sent');
  });

  it('reach a private address only for someone who is an admin now', async () => {
    const input = { name: 'x', url: site.url, events: ['run.failed'] };
    assert.match(await member.refused(422, 'POST', '/api/subscriptions', input), /public/);
    await stack.admin.refused(422, 'POST', '/api/subscriptions', { ...input, url: 'ftp://x' });
    await stack.admin.refused(422, 'POST', '/api/subscriptions', { ...input, events: [] });

    const owner = await newPerson(stack, 'admin');
    const { ping, visits } = await subscribe(owner, ['run.failed']);
    assert.equal((await ping()).status, 'sent');
    await stack.admin.patch(`/api/users/${owner.id}`, { role: 'member' });
    assert.deepEqual([(await ping()).status, visits().length], ['failed', 1]);
  });

  it('are signed with both secrets during an overlap', async () => {
    const { ping, path, visits, verify } = await subscribe(stack.admin, ['run.failed']);
    async function rotate(input: object) {
      const { secret } = await stack.admin.expect(200, 'POST', `${path}/rotate`, input);
      await ping();
      verify(visits().at(-1), secret);
      return secret;
    }
    const second = await rotate({ overlap_minutes: 1 });
    verify(visits()[0]);
    await rotate({});
    assert.throws(() => verify(visits()[1], second), /No matching signature/);
  });

  it('do not loop for ever through an inbound one', async () => {
    const owner = await newPerson(stack, 'admin');
    const { agent, chat, model } = await newScene(stack, { owner });
    const input = { name: 'Loop', scheme: 'standard', agent_id: agent.id, prompt: 'Triage it.' };
    const hook = await owner.create('/api/webhooks', input);
    const receipts = () => owner.list(`/api/webhooks/${hook.id}/receipts`);
    const url = stack.url + hook.webhook_path;
    await owner.create('/api/subscriptions', {
      name: 'Loop',
      url,
      events: RUN_EVENTS,
      secret: hook.secret,
    });
    await chat.ask('Go');
    await eventually(async () => /loop/.test((await receipts())[0].reason));
    assert.deepEqual(
      (await receipts()).map(({ outcome }) => outcome),
      ['ignored', 'started', 'started', 'started'],
    );
    assert.equal(model.calls.length, 4);
  });
});
