import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Agent } from '../api/types';
import { AccessBadge } from '../sharing/AccessBadge';
import { ShareButton } from '../sharing/ShareButton';
import { Avatar } from '../ui/Bird';
import { LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { agentsQuery } from './queries';

export default function Agents() {
  const agents = useQuery(agentsQuery);
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/agents/new">
      New agent
    </LinkButton>
  );
  return (
    <Page
      title="Agents"
      intro="Each has a model, a personality and instructions."
      action={!!agents.data?.length && add}
    >
      <Loaded query={agents}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="No agents yet"
              intro="Your own agents, and those shared with you, will be listed here."
              action={add}
            />
          ) : (
            <ul className="records">
              {all.map((agent) => (
                <AgentRow key={agent.id} agent={agent} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}

function AgentRow({ agent }: { agent: Agent }) {
  const canWrite = useCanWrite();
  const canEdit = canWrite && agent.access === 'owner';

  async function remove() {
    await unwrap(api.DELETE('/api/agents/{id}', byId(agent.id)));
    await Promise.all([refresh('agents'), refresh('chat')]);
  }

  return (
    <RecordRow
      picture={<Avatar id={agent.id} />}
      name={agent.name}
      badges={
        <>
          <AccessBadge {...agent} />
          <Badge>{agent.model}</Badge>
        </>
      }
      detail={agent.description}
    >
      {canWrite && agent.access !== 'view' && (
        <LinkButton small href={`/?agent=${agent.id}`}>
          Chat
        </LinkButton>
      )}
      <LinkButton small href={`/agents/${agent.id}`}>
        {canEdit ? 'Edit' : 'View'}
      </LinkButton>
      <ShareButton small subject={{ kind: 'agent', ...agent }} />
      {canEdit && (
        <DeleteButton name={agent.name} onDelete={remove}>
          Its chats are kept, and can go on with another agent. It leaves its rooms, and tasks,
          swarms and workflows that name it fail until you choose another.
        </DeleteButton>
      )}
    </RecordRow>
  );
}
