import './swarms.css';
import { useMutation } from '@tanstack/react-query';
import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import { AgentField } from '../agents/AgentField';
import { api } from '../api/client';
import type { Agent } from '../api/types';
import { ProjectField } from '../autonomy/ProjectField';
import { useFields } from '../lib/hooks';
import { Button, IconButton } from '../ui/Button';
import { SelectField, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { NameField, RehearsalField } from './fields';
import { passGate } from './gate';
import { configOf, type Swarm } from './queries';

/** Whether the member in one place of the list may write to the one in another. */
const PATTERNS = {
  chain: { name: 'Each writes to the next', joins: (from: number, to: number) => to === from + 1 },
  star: {
    name: 'The first writes to all, and they to it',
    joins: (from: number, to: number) => (from === 0) !== (to === 0),
  },
  mesh: { name: 'Everyone writes to everyone', joins: (from: number, to: number) => from !== to },
};

const EXAMPLE = [
  { name: 'planner', part: 'Outline an answer, and pass the outline to writer.' },
  { name: 'writer', part: 'Write out the answer that you are given an outline of.' },
];

interface Row {
  name: string;
  agent_id: string;
  part: string;
}

export interface FormProps {
  agents: Agent[];
  onMade: (swarm: Swarm) => Promise<void>;
}

export function SwarmForm({ agents, onMade }: FormProps) {
  const agent_id = agents[0]?.id ?? '';
  const [pattern, setPattern] = useState<keyof typeof PATTERNS>('chain');
  const { values, bind } = useFields({
    name: '',
    rows: EXAMPLE.map((row) => ({ ...row, agent_id })),
    project: '',
    rehearsal: false,
  });

  function create() {
    const members = values.rows.map((row) => ({
      name: row.name.trim(),
      agent_id: row.agent_id,
      config: configOf(row.part),
    }));
    const { joins } = PATTERNS[pattern];
    const body = {
      name: values.name.trim(),
      agents: members,
      topology: members.flatMap((from, place) =>
        members.filter((_, other) => joins(place, other)).map((to) => [from.name, to.name]),
      ),
      project_id: values.project || undefined,
      rehearsal: values.rehearsal,
    };
    return passGate(api.POST('/api/swarms', { body }), 'Not started.');
  }

  const action = useMutation({ mutationFn: create, onSuccess: onMade });
  return (
    <Form action={action} submitLabel="Start swarm">
      <TextField label="Name" required {...bind('name')} />
      <Rows agents={agents} {...bind('rows')} />
      <SelectField
        label="Edges"
        hint="You can change them while it runs."
        value={pattern}
        onValue={setPattern}
      >
        {Object.entries(PATTERNS).map(([key, { name }]) => (
          <option key={key} value={key}>
            {name}
          </option>
        ))}
      </SelectField>
      <ProjectField {...bind('project')} />
      <RehearsalField {...bind('rehearsal')} />
    </Form>
  );
}

interface RowsProps {
  agents: Agent[];
  value: Row[];
  onValue: (rows: Row[]) => void;
}

function Rows({ agents, value: rows, onValue }: RowsProps) {
  const change = (place: number, changes: Partial<Row>) =>
    onValue(rows.map((row, other) => (other === place ? { ...row, ...changes } : row)));
  const add = () =>
    onValue([...rows, { name: '', part: '', agent_id: rows.at(-1)?.agent_id ?? '' }]);
  return (
    <div className="stack tight">
      {rows.map((row, place) => (
        <fieldset key={place} className="swarm-row" aria-label={`Member ${place + 1}`}>
          <NameField label="Member" value={row.name} onValue={(name) => change(place, { name })} />
          <AgentField
            agents={agents}
            value={row.agent_id}
            onValue={(agent_id) => change(place, { agent_id })}
          />
          <IconButton
            label={`Remove member ${place + 1}`}
            icon={X}
            disabled={rows.length === 1}
            onClick={() => onValue(rows.filter((other) => other !== row))}
          />
          <TextField
            label="Its part"
            placeholder="Optional"
            value={row.part}
            onValue={(part) => change(place, { part })}
          />
        </fieldset>
      ))}
      <div>
        <Button small icon={Plus} onClick={add}>
          Add a member
        </Button>
      </div>
    </div>
  );
}
