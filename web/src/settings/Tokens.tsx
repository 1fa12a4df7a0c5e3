import { useMutation, useQuery } from '@tanstack/react-query';
import { KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { agentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { Token } from '../api/types';
import { formatDay } from '../lib/format';
import { useFields } from '../lib/hooks';
import { CodeBlock } from '../markdown/CodeBlock';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Dialog } from '../ui/Dialog';
import { SelectField, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { ScopesField } from './ScopesField';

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
  const { scopes, expires_at, last_used_at } = token;
  const [now] = useState(Date.now);
  const expired = expires_at !== null && Date.parse(expires_at) <= now;
  const facts = [
    scopes ? `Scopes: ${scopes.join(', ')}` : 'All your rights',
    expires_at ? `${expired ? 'expired' : 'expires'} ${formatDay(expires_at)}` : 'never expires',
    last_used_at ? `last used ${formatDay(last_used_at)}` : 'never used',
  ];

  async function remove() {
    await unwrap(api.DELETE('/api/tokens/{id}', byId(token.id)));
    await refresh('tokens');
  }
  return (
    <RecordRow
      icon={KeyRound}
      name={token.name}
      badges={expired && <Badge tone="bad">Expired</Badge>}
      detail={facts.join(' · ')}
    >
      <DeleteButton name={token.name} onDelete={remove}>
        Whatever uses this token will stop working.
      </DeleteButton>
    </RecordRow>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const { values, bind } = useFields({
    name: '',
    scopes: undefined as string[] | undefined,
    days: '365',
  });
  const create = useMutation({
    mutationFn: async () => {
      const { name, scopes, days } = values;
      if (scopes?.length === 0) throw new Error('Choose at least one scope.');
      const life = days === 'never' ? { expires_at: null } : { expires_in_days: Number(days) };
      return unwrap(api.POST('/api/tokens', { body: { name, scopes, ...life } }));
    },
    onSuccess: () => refresh('tokens'),
    gcTime: 0,
  });
  return (
    <Dialog kind="wide" title="New token" onClose={onClose}>
      {create.data ? (
        <Usage {...create.data} onClose={onClose} />
      ) : (
        <Form
          action={create}
          submitLabel="Create token"
          buttons={<Button onClick={onClose}>Cancel</Button>}
        >
          <TextField
            label="Name"
            hint="Where you will use it, such as “laptop”."
            required
            {...bind('name')}
          />
          <ScopesField {...bind('scopes')} />
          <SelectField label="Expires" {...bind('days')}>
            <option value="7">In 7 days</option>
            <option value="30">In 30 days</option>
            <option value="90">In 90 days</option>
            <option value="365">In a year</option>
            <option value="never">Never</option>
          </SelectField>
        </Form>
      )}
    </Dialog>
  );
}

const shellQuote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

function Usage({ token, scopes, onClose }: Token & { token: string; onClose: () => void }) {
  const mayChat = !scopes || scopes.includes('chat');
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
      {mayChat && (
        <CodeBlock
          caption="Call an agent, with the token in COVEY_TOKEN"
          language="bash"
          code={request}
        />
      )}
      <div className="row end">
        <Button tone="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}
