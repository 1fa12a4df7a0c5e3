import { useQuery } from '@tanstack/react-query';
import { History } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { providersQuery } from '../providers/queries';
import { LinkButton } from '../ui/Button';
import { Missing } from '../ui/Found';
import { Loaded, Loading } from '../ui/Loaded';
import { Empty, Page } from '../ui/Page';
import { AgentFacts } from './AgentFacts';
import { AgentForm } from './AgentForm';
import { HeartbeatSection } from './heartbeat/HeartbeatSection';
import { modelChoices } from './ModelField';
import { agentsQuery } from './queries';

const BACK = { href: '/agents', label: 'Agents' };

/** Without an id, it makes one. */
export default function AgentPage({ id }: { id: string }) {
  const canWrite = useCanWrite();
  const providers = useQuery(providersQuery);
  const agents = useQuery(agentsQuery);
  const agent = agents.data?.find((agent) => agent.id === id);

  if (agents.isLoading) return <Loading />;
  if (id && !agent)
    return <Loaded query={agents}>{() => <Missing noun="agent" list="/agents" />}</Loaded>;
  if (agent && (agent.access !== 'owner' || !canWrite)) {
    const chat = canWrite && agent.access === 'participate' && (
      <LinkButton tone="primary" href={`/?agent=${agent.id}`}>
        Chat
      </LinkButton>
    );
    return (
      <Page title={agent.name} intro={agent.description} back={BACK} action={chat}>
        <AgentFacts agent={agent} />
      </Page>
    );
  }
  return (
    <Page
      title={agent?.name ?? 'New agent'}
      back={BACK}
      action={
        agent && (
          <LinkButton href={`/agents/${id}/versions`} icon={History}>
            Versions
          </LinkButton>
        )
      }
    >
      <Loaded query={providers}>
        {(all) => {
          const model = agent ?? modelChoices(all)[0];
          if (model) return <AgentForm agent={agent} initialModel={model} providers={all} />;
          return (
            <Empty
              title="An agent needs a model"
              intro="Add a provider first, then come back here."
              action={
                <LinkButton tone="primary" href="/providers/new">
                  Add provider
                </LinkButton>
              }
            />
          );
        }}
      </Loaded>
      {agent && <HeartbeatSection agentId={agent.id} />}
    </Page>
  );
}
