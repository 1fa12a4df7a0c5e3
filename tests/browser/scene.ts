import type { TestContext } from 'node:test';
import { newScene, type SceneOptions } from '../support/fixtures.ts';
import type { Stack } from '../support/stack.ts';
import { useBrowser, type TabOptions } from './browser.ts';

/** Gives a function that opens an empty chat of the admin's, with a fake model of its own. */
export function useChats(stack: Stack) {
  const open = useBrowser();
  return async (test: TestContext, sceneOptions?: SceneOptions, tabOptions?: TabOptions) => {
    const scene = await newScene(stack, sceneOptions);
    const tab = await open(test, `${stack.url}/chats/${scene.chat.id}`, {
      as: stack.admin,
      ...tabOptions,
    });
    await tab.sees('Nothing said yet');
    return { ...scene, tab, page: tab.page };
  };
}
