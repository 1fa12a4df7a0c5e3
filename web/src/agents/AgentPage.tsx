import { useQuery } from '@tanstack/react-query';
import { Redirect } from 'wouter';
import { useMe } from '../account/me';
import { providersQuery } from '../providers/queries';
import { LinkButton } from '../ui/Button';
import { Loaded, Loading } from '../ui/Loaded';
import { Empty, Page } from '../ui/Page';
import { AgentForm } from './AgentForm';
import { modelChoices } from './ModelField';
import { agentsQuery } from './queries';

/** `id` is an agent's, or "new". */
export default function AgentPage({ id }: { id: string }) {
  const me = useMe();
  const providers = useQuery(providersQuery);
  const agents = useQuery(agentsQuery);
  const agent = agents.data?.find((agent) => agent.id === id);

  if (agents.isLoading) return <Loading />;
  if (id !== 'new' && agent?.owner_id !== me.id) return <Redirect to="/agents" replace />;
  return (
    <Page title={agent?.name ?? 'New agent'} back={{ href: '/agents', label: 'Agents' }}>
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
    </Page>
  );
}
