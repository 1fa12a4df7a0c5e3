import type { Agent } from '../api/types';
import { Facts } from '../ui/Facts';
import { Section } from '../ui/Page';

/** An agent's settings, for someone who may not change them. */
export function AgentFacts({ agent }: { agent: Agent }) {
  const facts = {
    Model: [agent, ...agent.fallbacks].map(({ model }) => model).join(', then '),
    Personality: agent.personality,
    Instructions: agent.instructions,
    'Internet for its commands': agent.network ? 'On' : 'Off',
    'Changed tool settings': Object.entries(agent.tools)
      .map(([tool, policy]) => `${tool}: ${String(policy)}`)
      .join('\n'),
  };
  return (
    <Section title="Settings" intro="Only its owner can change these.">
      <Facts of={facts} />
    </Section>
  );
}
