import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { AgentField } from '../agents/AgentField';
import { usableAgentsQuery } from '../agents/queries';
import { cache } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Connector } from '../api/types';
import { splitWords } from '../lib/text';
import { RoomField } from '../rooms/RoomField';
import { DeleteButton } from '../ui/DeleteButton';
import { SelectField, TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { toast } from '../ui/Notice';
import { Disclosure, Section } from '../ui/Page';
import { connectorsQuery, updateConnector } from './queries';

const valuesOf = ({ name, agent_id, room_id, transport, allow_senders }: Connector) => ({
  name,
  agent_id: agent_id ?? '',
  room: room_id ?? '',
  transport,
  guests: allow_senders.join('\n'),
});

type Values = ReturnType<typeof valuesOf>;

export function ConnectorSettings({ connector }: { connector: Connector }) {
  const agents = useQuery(usableAgentsQuery).data;
  // A field follows the connector until it is edited, since guests are also let in from above.
  const [edits, setEdits] = useState<Partial<Values>>({});
  const values = { ...valuesOf(connector), ...edits };
  const bind = <Name extends keyof Values>(name: Name) => ({
    value: values[name],
    onValue: (value: Values[Name]) => setEdits({ ...edits, [name]: value }),
  });
  const save = useMutation({
    mutationFn: async () => {
      const { guests, room, ...rest } = edits;
      const allow_senders = guests === undefined ? undefined : splitWords(guests);
      const room_id = room === '' ? null : room;
      await updateConnector(connector.id, { ...rest, room_id, allow_senders });
      setEdits({});
      toast('Settings saved.');
    },
  });

  return (
    <Section title="Settings">
      <Form action={save} submitLabel="Save" buttons={<Delete connector={connector} />}>
        <div className="columns">
          <TextField label="Name" required {...bind('name')} />
          {agents && !values.room && (
            <AgentField
              agents={agents}
              hint="If you change it, every conversation begins a new chat."
              {...bind('agent_id')}
            />
          )}
        </div>
        <RoomField connectorOwnerId={connector.owner_id} {...bind('room')} />
        <Disclosure summary="More settings">
          <TextArea
            label="Guests"
            rows={3}
            hint="The platform’s id of each, one to a line. A * lets in anyone who can reach the bot, at your cost."
            {...bind('guests')}
          />
          <SelectField
            label="How messages arrive"
            hint="A webhook needs Covey to have a public address. After a change, go through the steps again."
            {...bind('transport')}
          >
            <option value="auto">Whichever suits this server</option>
            <option value="webhook">The platform calls Covey’s webhook</option>
            <option value="connection">Covey connects to the platform</option>
          </SelectField>
          {connector.api_base && (
            <p className="hint">It calls {connector.api_base} in place of the platform.</p>
          )}
        </Disclosure>
      </Form>
    </Section>
  );
}

function Delete({ connector: { id, name } }: { connector: Connector }) {
  const [, navigate] = useLocation();

  async function remove() {
    await unwrap(api.DELETE('/api/connectors/{id}', byId(id)));
    cache.setQueryData(connectorsQuery.queryKey, (all) => all?.filter((other) => other.id !== id));
    navigate('/connectors', { replace: true });
  }

  return (
    <DeleteButton label="Delete connector" name={name} onDelete={remove}>
      The bot stops answering, and what it has yet to deliver is dropped. Its guests’ chats and
      files are erased. People with accounts keep theirs.
    </DeleteButton>
  );
}
