// A program that starts runs by an inbound webhook, and hears of their ends by an outbound one.

import { newAgent, newPerson } from '../../support/fixtures.ts';
import { githubHeaders } from '../../support/webhooks.ts';
import type { World } from '../world.ts';
import type { Path } from './path.ts';

export async function webhookPath(world: World): Promise<Path> {
  const { journal, caller, effects } = world;
  const dice = world.dice('webhooks');
  const owner = await newPerson(world.stack);
  const agent = await newAgent(owner, world.providers[0]);
  const hook = await owner.create('/api/webhooks', {
    name: 'In',
    scheme: 'github',
    prompt: 'Answer.',
    agent_id: agent.id,
  });

  const statuses = new Map<string, string>();
  const url = effects.site.put('/events', ({ headers, body }, response) => {
    const { type, data } = JSON.parse(body);
    journal.write('event', { id: String(headers['webhook-id']), run: data.id, type });
    statuses.set(data.id, data.status);
    response.end();
  });
  const events = ['run.completed', 'run.failed', 'run.cancelled'];
  await owner.create('/api/subscriptions', { name: 'Out', url, events });

  async function round() {
    const { tag, accept, settle } = journal.newMessage('webhook');
    const body = { text: tag };
    const post = async () => {
      const headers = githubHeaders(hook.secret, 'push', JSON.stringify(body));
      const { run_id } = await caller.insist(headers, 'POST', hook.webhook_path, body);
      accept(run_id);
      return run_id;
    };
    const [runId] = await Promise.all(dice.oneIn(5) ? [post(), post()] : [post()]);
    const status = await caller.until(() => statuses.get(runId), `the event of run ${runId}`);
    return settle(status === 'completed', status);
  }

  return { name: 'webhook', weight: 6, round };
}
