// How far from Covey's clock the time in a signature may be.

import { before, describe } from 'node:test';
import type { FakeDiscord } from '../fakes/discord.ts';
import type { FakeSlack } from '../fakes/slack.ts';
import { useBots } from '../support/bots.ts';
import { newScene, unique } from '../support/fixtures.ts';
import { postInside, SANDBOX_KEY, sign } from '../support/sandbox.ts';
import { useStack } from '../support/stack.ts';
import { post, standardHeaders } from '../support/webhooks.ts';
import { trialsOn } from './trials.ts';

function insist(status = 0, text = '') {
  if (status >= 300) throw new Error(`${status} ${text}`);
}

describe("a limit on a signature's time", () => {
  const stack = useStack({ env: { COVEY_SANDBOX_KEY: SANDBOX_KEY } });
  const newBot = useBots(stack);
  const { holds } = trialsOn(stack);
  let slack: FakeSlack, discord: FakeDiscord, hook;

  before(async () => {
    slack = (await newBot('slack')).fake as FakeSlack;
    discord = (await newBot('discord')).fake as FakeDiscord;
    const agent_id = (await newScene(stack)).agent.id;
    hook = await stack.admin.create('/api/webhooks', {
      name: 'a',
      scheme: 'standard',
      agent_id,
      prompt: 'a',
    });
  });

  for (const [way, direction] of [
    ['behind', 1],
    ['ahead', -1],
  ] as const) {
    const holdsFor = (what: string, limit: number, send: (age: number) => Promise<void>) =>
      holds(`${what}, ${way}`, [limit - 10, 10 * limit], /401/, (off) => send(direction * off));

    holdsFor('the sandbox', 60, async (age) => {
      const [path, label] = [`/sandbox/folders/${stack.admin.id}/run`, '{"argv":["true"]}\n'];
      const { status, body } = await postInside(stack, path, label, {
        authorization: sign(stack, path, label, { age }),
      });
      insist(status, body);
    });

    holdsFor('Slack', 300, async (age) => {
      const body = '{"type":"url_verification","challenge":"c"}';
      insist((await slack.webhooks.post(body, slack.webhooks.sign(body, { age }))).status);
    });

    holdsFor('Discord', 300, async (ageSeconds) =>
      insist((await discord.deliver({ type: 1 }, { ageSeconds })).status),
    );

    holdsFor('a standard webhook', 300, async (age) => {
      const headers = standardHeaders(
        hook.secret,
        '{}',
        unique('a'),
        new Date(Date.now() - age * 1000),
      );
      insist((await post(stack.nobody, hook, headers, '{}')).status);
    });
  }
});
