import { useMutation } from '@tanstack/react-query';
import { Upload } from 'lucide-react';
import { useRef, useState } from 'react';
import { api } from '../api/client';
import { Button } from '../ui/Button';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { toastError } from '../ui/Notice';
import { RehearsalField } from './fields';
import { passGate } from './gate';
import type { FormProps } from './SwarmForm';

const MAX_FILE_BYTES = 1024 * 1024;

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
    headers: { 'Content-Type': 'application/octet-stream' },
    body: source,
    bodySerializer: (body) => body,
  });
  return passGate(answer, 'Not started.');
}

export function DeclarationForm({ agents, onMade }: FormProps) {
  const [source, setSource] = useState(example(agents[0]?.name ?? ''));
  const [rehearsal, setRehearsal] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const action = useMutation({ mutationFn: () => declare(source, rehearsal), onSuccess: onMade });

  function load(file?: File) {
    if (file && file.size > MAX_FILE_BYTES) toastError(new Error(`${file.name} is over 1 MiB.`));
    else file?.text().then(setSource, toastError);
  }

  return (
    <Form
      action={action}
      submitLabel="Start swarm"
      buttons={
        <Button icon={Upload} onClick={() => picker.current?.click()}>
          Open a file
        </Button>
      }
    >
      <div className="swarm-code">
        <TextArea
          label="Declaration"
          hint="Change this example, or paste your own. A swarm’s snapshot works too."
          required
          rows={18}
          wrap="off"
          autoCapitalize="none"
          spellCheck={false}
          value={source}
          onValue={setSource}
        />
      </div>
      <input
        ref={picker}
        hidden
        type="file"
        accept=".yaml,.yml,.json"
        onChange={({ target }) => {
          load(target.files?.[0]);
          target.value = '';
        }}
      />
      <RehearsalField value={rehearsal} onValue={setRehearsal} />
    </Form>
  );
}
