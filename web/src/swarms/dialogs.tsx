// The dialogs that change a running swarm.
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { AgentField } from '../agents/AgentField';
import { usableAgentsQuery } from '../agents/queries';
import { useFields } from '../lib/hooks';
import { FormDialog } from '../ui/Dialog';
import { CheckField, NumberField, Options, SelectField, TextArea, TextField } from '../ui/Field';
import { MemberField, NameField } from './fields';
import { groupsOf } from './groups';
import { applyOps, configOf, namesIn, type Swarm } from './queries';

interface Props {
  swarm: Swarm;
  onClose: () => void;
}

const KINDS = {
  agent: 'An agent',
  metrics: 'An object that counts what it is sent (metrics)',
  tick: 'An object that broadcasts every minute (tick)',
  gateway: 'An object that passes messages to you (gateway)',
  command: 'An object that is a command of your own',
};

export function AddMember({ swarm, onClose }: Props) {
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const [kind, setKind] = useState<keyof typeof KINDS>('agent');
  const { values, bind } = useFields({
    name: '',
    agent: '',
    command: '',
    instructions: '',
  });
  const { command } = values;
  const agent_id = values.agent || (agents[0]?.id ?? '');

  function add() {
    const name = values.name.trim();
    if (kind === 'agent') {
      const config = configOf(values.instructions);
      return applyOps(swarm.id, { op: 'add_agent', payload: { name, agent_id, config } });
    }
    const payload = kind === 'command' ? { name, command } : { name, handler: kind };
    return applyOps(swarm.id, { op: 'add_object', payload });
  }

  return (
    <FormDialog title="Add a member" submitLabel="Add" onSubmit={add} onClose={onClose}>
      <NameField label="Name" hint="One word, which others write after @." {...bind('name')} />
      <SelectField label="Kind" value={kind} onValue={setKind}>
        <Options of={KINDS} />
      </SelectField>
      {kind === 'agent' && (
        <>
          <AgentField agents={agents} {...bind('agent')} value={agent_id} />
          <TextArea
            label="Its part"
            hint="Optional. Added to the agent’s own instructions."
            rows={2}
            {...bind('instructions')}
          />
        </>
      )}
      {kind === 'command' && (
        <TextField
          label="Command"
          hint="It runs in the sandbox, once for each message."
          required
          {...bind('command')}
        />
      )}
    </FormDialog>
  );
}

export function AddEdge({ swarm, onClose }: Props) {
  const names = namesIn(swarm);
  const { values, bind } = useFields({ from: names[0] ?? '', to: names.at(-1) ?? '', both: false });

  function add() {
    const { from, to, both } = values;
    const edges = [[from, to], ...(both ? [[to, from]] : [])];
    return applyOps(swarm.id, { op: 'add_topology_edges', payload: { edges } });
  }

  return (
    <FormDialog title="Add an edge" submitLabel="Add" onSubmit={add} onClose={onClose}>
      <div className="columns">
        <MemberField label="From" names={names} {...bind('from')} />
        <MemberField label="To" names={names} {...bind('to')} />
      </div>
      <CheckField label="And one back" hint="A reply needs an edge too." {...bind('both')} />
    </FormDialog>
  );
}

export function ScaleGroup({ swarm, onClose }: Props) {
  const groups = groupsOf(swarm.agents);
  const bases = [...groups.keys()];
  const [base, setBase] = useState(bases[0] ?? '');
  const size = (name: string) => groups.get(name)?.length ?? 0;
  const [count, setCount] = useState<number | null>(size(base));

  function scale() {
    const payload = { base_name: base, target_count: count ?? 0 };
    return applyOps(swarm.id, { op: 'scale_agent_group', payload });
  }

  return (
    <FormDialog title="Scale a group" submitLabel="Scale" onSubmit={scale} onClose={onClose}>
      <MemberField
        label="Group"
        names={bases}
        value={base}
        onValue={(name) => {
          setBase(name);
          setCount(size(name));
        }}
      />
      <NumberField
        label="Agents"
        hint={`They are named ${base}_1, ${base}_2 and so on, and have the same edges. 0 removes the group.`}
        required
        min={0}
        value={count}
        onValue={setCount}
      />
    </FormDialog>
  );
}
