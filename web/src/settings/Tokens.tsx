import { useMutation, useQuery } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { agentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { Token } from '../api/types';
import { formatDay } from '../lib/format';
import { CodeBlock } from '../markdown/CodeBlock';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Dialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Emblem, RecordRow, Section } from '../ui/Page';

export function Tokens() {
  const tokens = useQuery({
    queryKey: ['tokens'],
    queryFn: () => listAll((page) => api.GET('/api/tokens', page)),
  });
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="API tokens"
      intro="For the command line, scripts and any OpenAI client. A token acts as you."
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={tokens}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && <NewToken onClose={() => setAdding(false)} />}
    </Section>
  );
}

function TokenRow({ token }: { token: Token }) {
  async function remove() {
    await unwrap(api.DELETE('/api/tokens/{id}', byId(token.id)));
    await refresh('tokens');
  }
  return (
    <RecordRow
      picture={
        <Emblem>
          <KeyRound />
        </Emblem>
      }
      name={token.name}
      detail={`Created ${formatDay(token.created_at)}`}
    >
      <DeleteButton name={token.name} onDelete={remove}>
        Whatever uses this token will stop working.
      </DeleteButton>
    </RecordRow>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const create = useMutation({
    mutationFn: () => unwrap(api.POST('/api/tokens', { body: { name } })),
    onSuccess: () => refresh('tokens'),
    gcTime: 0,
  });
  return (
    <Dialog kind="wide" title="New token" onClose={onClose}>
      {create.data ? (
        <Usage token={create.data.token} onClose={onClose} />
      ) : (
        <Form action={create} submitLabel="Create token">
          <TextField
            label="Name"
            hint="Where you will use it, such as “laptop”."
            required
            value={name}
            onValue={setName}
          />
        </Form>
      )}
    </Dialog>
  );
}

const shellQuote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

function Usage({ token, onClose }: { token: string; onClose: () => void }) {
  const model = useQuery(agentsQuery).data?.[0]?.name ?? 'AGENT';
  const request = [
    `curl ${location.origin}/v1/chat/completions`,
    `-H "Authorization: Bearer $COVEY_TOKEN"`,
    `-H 'Content-Type: application/json'`,
    `-d ${shellQuote(JSON.stringify({ model, messages: [{ role: 'user', content: 'Hello' }] }))}`,
  ].join(' \\\n  ');
  return (
    <div className="stack">
      <Notice>Copy the token now. It is not shown again.</Notice>
      <CodeBlock caption="Token" code={token} />
      <CodeBlock
        caption="Log in on the command line, then paste the token"
        language="bash"
        code={`covey login --url ${location.origin} --token -`}
      />
      <CodeBlock
        caption="Call an agent, with the token in COVEY_TOKEN"
        language="bash"
        code={request}
      />
      <div className="row end">
        <Button tone="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}
