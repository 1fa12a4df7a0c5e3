import { useQuery } from '@tanstack/react-query';
import { type Policy, PolicyRow } from '../agents/PolicyRow';
import type { Agent } from '../api/types';
import { extensionsQuery } from './queries';

interface Props {
  value: Agent['tools'];
  onChoose: (name: string, policy: Policy, fallback: Policy) => void;
}

/** An agent's policy for the tools of each extension that has any. */
export function ExtensionPolicies({ value, onChoose }: Props) {
  const extensions = useQuery(extensionsQuery).data ?? [];
  // A person's own and the team's may have one name, and so one policy.
  const rows = new Map(
    extensions.filter(({ tools }) => tools.length > 0).map((one) => [`mcp_${one.name}_*`, one]),
  );
  if (rows.size === 0) return null;
  return (
    <fieldset className="policies">
      <legend>Extensions</legend>
      {[...rows].map(([name, { manifest }]) => (
        <PolicyRow
          key={name}
          name={name}
          description={manifest.description}
          policy={value[name] ?? 'ask'}
          onPolicy={(policy) => onChoose(name, policy, 'ask')}
        />
      ))}
    </fieldset>
  );
}
