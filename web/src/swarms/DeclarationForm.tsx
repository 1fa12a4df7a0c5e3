import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { api, asBytes } from '../api/client';
import { Form } from '../ui/Form';
import { SourceField } from '../ui/SourceField';
import { RehearsalField } from './fields';
import { passGate } from './gate';
import type { FormProps } from './SwarmForm';

const example = (agent: string) => `name: help-desk
agents:
  - name: planner
    agent: ${JSON.stringify(agent)}
    config:
      instructions: Outline an answer, and pass the outline to writer.
  - name: writer
    agent: ${JSON.stringify(agent)}
    config:
      instructions: Write out the answer.
      reply_to: gateway
objects:
  - name: gateway # tells you what it is sent
    handler: gateway
topology:
  - [planner, writer]
  - [writer, gateway]
`;

function declare(source: string, rehearsal: boolean) {
  const answer = api.POST('/api/swarms/declare', {
    params: { query: rehearsal ? { rehearsal } : {} },
    ...asBytes(source),
  });
  return passGate(answer, 'Not started.');
}

export function DeclarationForm({ agents, onMade }: FormProps) {
  const [source, setSource] = useState(example(agents[0]?.name ?? ''));
  const [rehearsal, setRehearsal] = useState(false);
  const action = useMutation({ mutationFn: () => declare(source, rehearsal), onSuccess: onMade });

  return (
    <Form action={action} submitLabel="Start swarm">
      <SourceField
        label="Declaration"
        hint="Change this example, or paste your own. A swarm’s snapshot works too."
        rows={18}
        value={source}
        onValue={setSource}
      />
      <RehearsalField value={rehearsal} onValue={setRehearsal} />
    </Form>
  );
}
