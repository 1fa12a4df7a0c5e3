import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { type Policy, PolicyRow } from '../agents/PolicyRow';
import type { Agent, McpServer } from '../api/types';
import { Button } from '../ui/Button';
import { serversQuery, serverToolsQuery } from './queries';

interface Props {
  value: Agent['tools'];
  onChoose: (name: string, policy: Policy, fallback: Policy | undefined) => void;
}

/** An agent's policies for each server's tools: all together, or one by one. */
export function ServerPolicies(props: Props) {
  const servers = useQuery(serversQuery).data ?? [];
  return servers.map((server) => <Server key={server.id} server={server} {...props} />);
}

function Server({ server, value, onChoose }: Props & { server: McpServer }) {
  const prefix = `mcp_${server.name}_`;
  const all = `${prefix}*`;
  const [isOpen, setOpen] = useState(
    Object.keys(value).some((name) => name.startsWith(prefix) && name !== all),
  );
  const tools = useQuery({ ...serverToolsQuery(server.id), enabled: isOpen }).data?.items ?? [];
  // With trusted hints, choosing to ask is a departure too.
  const fallback = server.trust_hints ? undefined : 'ask';
  return (
    <fieldset className="policies">
      <legend>MCP server {server.name}</legend>
      <PolicyRow
        name={all}
        description="Each of its tools that has no policy of its own."
        policy={value[all] ?? fallback}
        onPolicy={(policy) => onChoose(all, policy, fallback)}
      />
      {isOpen ? (
        tools.map(({ name, description, read_only }) => {
          const inherited = value[all] ?? (read_only && server.trust_hints ? 'allow' : 'ask');
          return (
            <PolicyRow
              key={name}
              name={name}
              description={description}
              policy={value[name] ?? inherited}
              onPolicy={(policy) => onChoose(name, policy, inherited)}
            />
          );
        })
      ) : (
        <Button small tone="quiet" onClick={() => setOpen(true)}>
          Choose tool by tool<span className="unseen"> for {server.name}</span>
        </Button>
      )}
    </fieldset>
  );
}
