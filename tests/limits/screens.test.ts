// The limits on how much a page of the web app shows. It says so, or has the rest elsewhere.

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useBrowser } from '../browser/browser.ts';
import { Chat } from '../support/chat.ts';
import { newCodeProject } from '../support/code.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, newPerson, newScene, range } from '../support/fixtures.ts';
import { runInside, SANDBOX_KEY } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';

describe('a limit on a page', () => {
  const stack = useStack({ env: { COVEY_SANDBOX_KEY: SANDBOX_KEY } });
  const open = useBrowser();

  const shown = (things: { count(): Promise<number> }, count: number) =>
    eventually(async () => (await things.count()) === count, `${count} to be shown`);

  for (const count of [12, 1200])
    it(`holds for ${count} models that a provider lists`, async (t) => {
      const { baseUrl, key } = await stack.fakeModel({ ids: range(count).map((i) => `m${i}`) });
      const tab = await open(t, `${stack.url}/providers/new`, { as: stack.admin });
      await tab.button(/OpenAI-compatible/i).click();
      await tab.fill({ Address: baseUrl, 'API key (if it needs one)': key });
      await tab.button('Find models').click();
      await tab.sees(count === 12 ? 'Found 12 models' : /Found 1,?200 models. Type above/);
      await shown(tab.page.locator('.model-list strong'), count === 12 ? 12 : 0);
    });

  for (const count of [8, 80])
    it(`holds for the usage of ${count} agents`, async (t) => {
      const [person, { provider }] = [await newPerson(stack), await newScene(stack)];
      for (let i = 0; i < count; i++)
        await (await Chat.create(person, (await newAgent(person, provider)).id)).ask('Hello');
      const tab = await open(t, `${stack.url}/usage`, { as: person });
      const section = tab.page.locator('section', {
        has: tab.page.getByRole('heading', { name: 'By agent' }),
      });
      await shown(section.locator('.rank-chart li'), 8);
      await tab.field('Show').selectOption('tables');
      await shown(section.locator('tbody tr'), count);
    });

  for (const count of [100, 1000])
    it(`holds for links to ${count} unwritten pages`, async (t) => {
      const author = await newPerson(stack);
      await author.create('/api/wiki', {
        title: 'a',
        text: range(count)
          .map((i) => `[[${i}]]`)
          .join(''),
      });
      const { page } = await open(t, `${stack.url}/wiki/graph`, { as: author });
      await shown(page.locator('.node.missing'), 100);
      assert.equal(await page.getByText('Only 100 of the unwritten').count(), Number(count > 100));
    });

  it('says how many branches its menu leaves out', async (t) => {
    const { id } = await newCodeProject(stack, 'a');
    await runInside(
      stack,
      id,
      `git init -qb main
      git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty
      seq -f "$(git rev-parse HEAD) refs/heads/b%07.0f" 19999 >.git/packed-refs`,
    );
    const tab = await open(t, `${stack.url}/projects/${id}`, { as: stack.admin });
    await tab.page.getByRole('tab', { name: 'Git' }).click();
    await tab.page.getByTitle('Branch', { exact: true }).click();
    await tab.sees('Only 2000 branches are listed, and 18000 more are not.');
  });
});
