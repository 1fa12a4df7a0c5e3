import './connectors.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link, useLocation } from 'wouter';
import { useMe } from '../account/me';
import { AgentField } from '../agents/AgentField';
import { usableAgentsQuery } from '../agents/queries';
import { api, unwrap } from '../api/client';
import type { Agent, Platform } from '../api/types';
import { useFields } from '../lib/hooks';
import { RoomField } from '../rooms/RoomField';
import { Button } from '../ui/Button';
import { Choice } from '../ui/Choice';
import { Dialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Disclosure } from '../ui/Page';
import { platformsQuery } from './queries';

export function NewConnector({ onClose }: { onClose: () => void }) {
  const platforms = useQuery(platformsQuery);
  const agents = useQuery(usableAgentsQuery);
  return (
    <Dialog title="Add a connector" onClose={onClose}>
      <Loaded query={platforms}>
        {(platforms) => (
          <Loaded query={agents}>
            {(agents) =>
              agents.length > 0 ? (
                <Choices platforms={platforms} agents={agents} onClose={onClose} />
              ) : (
                <p className="soft">
                  A connector needs an agent to answer. <Link href="/agents">Make one</Link> first.
                </p>
              )
            }
          </Loaded>
        )}
      </Loaded>
    </Dialog>
  );
}

interface Props {
  platforms: Platform[];
  agents: Agent[];
  onClose: () => void;
}

function Choices({ platforms, agents, onClose }: Props) {
  const me = useMe();
  const isAdmin = me.role === 'admin';
  const [, navigate] = useLocation();
  const { values, change, bind } = useFields({
    kind: platforms[0]?.kind ?? '',
    agent_id: agents[0]?.id ?? '',
    room_id: '',
    name: '',
    api_base: '',
  });
  const create = useMutation({
    mutationFn: () => {
      const name = values.name.trim() || undefined;
      const api_base = values.api_base.trim() || undefined;
      const body = { ...values, name, api_base, room_id: values.room_id || undefined };
      return unwrap(api.POST('/api/connectors', { body }));
    },
    onSuccess: ({ id }) => navigate(`/connectors/${id}`),
  });

  return (
    <Form
      action={create}
      submitLabel="Continue"
      buttons={<Button onClick={onClose}>Cancel</Button>}
    >
      <fieldset className="choices platform-choices" aria-label="Platform">
        {platforms.map(({ kind, label }) => (
          <Choice
            key={kind}
            group="platform"
            checked={kind === values.kind}
            onChange={() => change({ kind })}
          >
            {label}
          </Choice>
        ))}
      </fieldset>
      {!values.room_id && (
        <AgentField agents={agents} hint="Who answers there." {...bind('agent_id')} />
      )}
      <RoomField connectorOwnerId={me.id} {...bind('room_id')} />
      <Disclosure summary="More settings">
        <TextField
          label="Name"
          placeholder={platforms.find(({ kind }) => kind === values.kind)?.label}
          {...bind('name')}
        />
        {isAdmin && (
          <TextField
            label="API address"
            type="url"
            hint="Only for a proxy or a server of your own, in place of the platform’s. It cannot be changed later."
            {...bind('api_base')}
          />
        )}
      </Disclosure>
      <p className="hint">
        {isAdmin
          ? 'It will be the team’s: anyone can link their account to it, and every admin manages it.'
          : 'It will be yours: only you can link to it, and its guests spend from your budgets.'}
      </p>
    </Form>
  );
}
