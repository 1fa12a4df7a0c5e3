import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { FakeOllama } from '../fakes/ollama.ts';
import { callTools, say } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newScene } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { agentCreation, decide, pendingApproval, startTools } from '../support/tools.ts';
import { assertAccessible } from './axe.ts';
import { useBrowser } from './browser.ts';

describe('modes, local models and the installed app', () => {
  const stack = useStack();
  const open = useBrowser();

  it('a plan is written in Plan mode, and becomes tasks', async (t) => {
    const { model } = await newScene(stack);
    const project = await stack.admin.create('/api/projects', { name: 'Garden' });
    const content = '## Steps\n1. Dig\n2. Rest\n3. Sow';
    model.next(callTools(['write_file', { path: 'plans/beds.md', content }]), say('Planned.'));
    const tab = await open(t, `${stack.url}/?project=${project.id}`, { as: stack.admin });
    await tab.choose('Mode: General', /^Plan/);
    await tab.send('Plan the beds');
    await tab.sees('Planned.');
    assert.match(model.calls[0].texts[0], /Mode: Plan/);
    await tab.choose('Mode: Plan', /^Build/);
    await tab.choose('Mode: Build', /into tasks/);
    await tab.field('Rest').uncheck();
    await assertAccessible(tab.page);
    await tab.button('Add 2 tasks').click();
    await tab.sees('GAR-2');
    const tasks = await stack.admin.list(`/api/tasks?board_id=${project.id}`);
    assert.deepEqual(
      tasks.map(({ title }) => title),
      ['Sow', 'Dig'],
    );
  });

  it('a model is pulled, through a reload, and deleted', async (t) => {
    const fake = await FakeOllama.start();
    t.after(() => fake.stop());
    await stack.admin.create('/api/providers', fake.provider);
    const tab = await open(t, `${stack.url}/providers`, { as: stack.admin });
    await tab.link('Models').click();
    await tab.fill({ Model: 'tiny' });
    await tab.button('Pull').click();
    await tab.sees('2.0 GB of 4.0 GB');
    await tab.page.reload();
    await tab.sees('2.0 GB of 4.0 GB');
    fake.downloads.forEach((download) => download.finish());
    await tab.button('Delete tiny:latest').click();
    await tab.button('Delete', tab.dialog).click();
    await tab.sees('no models yet');
  });

  it('has a manifest, keeps nothing, and notifies from a hidden window once asked to', async (t) => {
    const scene = await newScene(stack);
    const tab = await open(t, `${stack.url}/settings`, { as: stack.admin });
    const { page } = tab;
    const manifest = await (await page.request.get('/manifest.webmanifest')).json();
    for (const { src, sizes } of manifest.icons) {
      const png = await (await page.request.get(src)).body();
      assert.equal(`${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, sizes);
    }

    // The headless shell has no notifications, so the last step, to the system, is stood in for.
    await page.evaluate(`navigator.serviceWorker.ready.then(() => {
      Object.defineProperty(Notification, 'permission', { value: 'granted' });
      Notification.requestPermission = async () => 'granted';
    })`);
    const worker = await eventually(() => page.context().serviceWorkers()[0], 'the worker');
    await worker.evaluate(`self.shown = [];
      registration.showNotification = async (title, { body, tag }) => shown.push([title, body, tag])`);
    const shown = (count: number) =>
      eventually(
        () => worker.evaluate(`shown.length === ${count} && shown.at(-1)`),
        `${count} notifications`,
      );

    const listening = page.waitForResponse(/runs\?status=waiting/);
    await tab.button('Turn on notifications').click();
    await Promise.all([shown(1), listening]);
    await tab.setHidden(true);
    const { chat, agent } = scene;
    const about = ['Use your tools.', `/chats/${chat.id}`];
    const runId = await startTools(scene, agentCreation(scene).use);
    assert.deepEqual(await shown(2), [`${agent.name} needs your approval`, ...about]);
    await decide(chat, await pendingApproval(chat, runId), { allow: true });
    assert.deepEqual(await shown(3), [`${agent.name} has finished`, ...about]);

    assert.deepEqual(await page.evaluate('caches.keys()'), []);
    assert.equal((await page.reload())?.fromServiceWorker(), false);
  });
});
