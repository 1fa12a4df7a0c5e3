import './swarms.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { MessageSquare, X } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { Button, IconButton, LinkButton } from '../ui/Button';
import { Dialog, FormDialog } from '../ui/Dialog';
import { Facts } from '../ui/Facts';
import { ErrorNotice } from '../ui/Notice';
import { Json } from './Json';
import { applyOps, type Member, type Swarm } from './queries';
import { statusOf } from './status';

const GONE = 'Deleted, or no longer shared with you. Remove this member, and add another.';

interface Props {
  swarm: Swarm;
  member: Member;
  onClose: () => void;
}

export function MemberDialog({ swarm, member, onClose }: Props) {
  const [removing, setRemoving] = useState(false);
  const canWrite = useCanWrite();
  const agents = useQuery(agentsQuery).data;
  const { name, kind, chat_id, state } = member;
  const agent = swarm.agents.find((other) => other.name === name);
  const object = swarm.objects.find((other) => other.name === name);
  const config = (agent ?? object)?.config ?? {};
  const cut = useMutation({
    mutationFn: (edge: string[]) =>
      applyOps(swarm.id, { op: 'remove_topology_edges', payload: { edges: [edge] } }),
  });

  const neighbours = (own: 0 | 1) => {
    const edges = swarm.topology.filter((edge) => edge[own] === name);
    return (
      edges.length > 0 && (
        <ul className="swarm-edges row wrap">
          {edges.map((edge) => (
            <li key={edge.join(' ')} className="row">
              {edge[1 - own]}
              <IconButton
                small
                label={`Remove the edge from ${edge.join(' to ')}`}
                icon={X}
                disabled={!canWrite}
                onClick={() => cut.mutate(edge)}
              />
            </li>
          ))}
        </ul>
      )
    );
  };
  const facts = {
    Status: statusOf([member]).text,
    Agent: agent && agents && (agents.find(({ id }) => id === agent.agent_id)?.name ?? GONE),
    Handler: object?.handler,
    Command: object?.command && <code>{object.command}</code>,
    Config: Object.keys(config).length > 0 && <Json value={config} />,
    State: object && (state === null ? 'None yet' : <Json value={state} />),
    'Writes to': neighbours(0),
    'Hears from': neighbours(1),
  };

  if (removing) {
    return (
      <FormDialog
        danger
        title={`Remove “${name}”?`}
        submitLabel="Remove"
        onSubmit={() =>
          applyOps(swarm.id, { op: `remove_${kind}`, payload: { name } }).then(onClose)
        }
        onClose={onClose}
      >
        <p className="soft">Its edges go with it{object && ', and so does its state'}.</p>
      </FormDialog>
    );
  }
  return (
    <Dialog title={name} onClose={onClose}>
      <div className="stack">
        <Facts of={facts} />
        <ErrorNotice error={cut.error} />
        <div className="row end wrap">
          {canWrite && <Button onClick={() => setRemoving(true)}>Remove member</Button>}
          {chat_id && (
            <LinkButton icon={MessageSquare} href={`/chats/${chat_id}`}>
              Open its chat
            </LinkButton>
          )}
        </div>
      </div>
    </Dialog>
  );
}
