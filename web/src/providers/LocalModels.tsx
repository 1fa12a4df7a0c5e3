import './providers.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Download, HardDrive, X } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Pull } from '../api/types';
import { capitalize, formatBytes } from '../lib/format';
import { Button, IconButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { toastError } from '../ui/Notice';
import { Badge, Page, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { providersQuery } from './queries';

const about = (id: string, model: string) => ({ params: { path: { id }, query: { model } } });

async function pull(id: string, model: string) {
  await unwrap(api.POST('/api/providers/{id}/pulls', { ...byId(id), body: { model } }));
  await refresh('pulls');
}

/** What an Ollama server has on its disk, and is downloading. */
export default function LocalModels({ id }: { id: string }) {
  const provider = useQuery(providersQuery).data?.find((provider) => provider.id === id);
  const pulls = useQuery({
    queryKey: ['pulls', id],
    queryFn: async () => (await unwrap(api.GET('/api/providers/{id}/pulls', byId(id)))).items,
    staleTime: 0,
  });
  return (
    <Page
      title={provider ? `Models on ${provider.name}` : 'Models'}
      intro={provider?.base_url}
      back={{ href: '/providers', label: 'Providers' }}
    >
      <Loaded query={pulls}>
        {(all) => (
          <>
            <PullForm id={id} />
            <Installed id={id} pulls={all} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function PullForm({ id }: { id: string }) {
  const [model, setModel] = useState('');
  const start = useMutation({ mutationFn: () => pull(id, model), onSuccess: () => setModel('') });
  return (
    <Section title="Pull a model" intro="The download goes on if you leave this page.">
      <Form action={start} submitLabel="Pull">
        <TextField
          label="Model"
          hint="A name from ollama.com/library, such as llama3.2 or qwen3:8b."
          required
          autoCapitalize="none"
          spellCheck={false}
          value={model}
          onValue={setModel}
        />
      </Form>
    </Section>
  );
}

function Installed({ id, pulls }: { id: string; pulls: Pull[] }) {
  // Ollama is asked again when a pull has completed, and not at each word of its progress.
  const completed = pulls.filter(({ status }) => status === 'completed').map(({ id }) => id);
  const models = useQuery({
    queryKey: ['local-models', id, completed],
    queryFn: async () => {
      void refresh('providers');
      return (await unwrap(api.GET('/api/providers/{id}/local-models', byId(id)))).items;
    },
    placeholderData: (previous) => previous,
  });
  const open = pulls.filter(({ status }) => status !== 'completed');

  async function remove(model: string) {
    await unwrap(api.DELETE('/api/providers/{id}/local-models', about(id, model)));
    await refresh('local-models');
  }

  return (
    <>
      {open.length > 0 && (
        <ul className="records" aria-label="Downloads">
          {open.map((pull) => (
            <PullRow key={pull.id} {...pull} />
          ))}
        </ul>
      )}
      <Loaded query={models}>
        {(all) =>
          all.length === 0 ? (
            <p className="soft">The server has no models yet.</p>
          ) : (
            <ul className="records" aria-label="Models">
              {all.map(({ model, bytes, parameters, quantization }) => (
                <RecordRow
                  key={model}
                  icon={HardDrive}
                  name={model}
                  detail={[formatBytes(bytes), parameters, quantization]
                    .filter(Boolean)
                    .join(' · ')}
                >
                  <DeleteButton name={model} onDelete={() => remove(model)}>
                    It is deleted from the Ollama server, for everything that uses that server.
                  </DeleteButton>
                </RecordRow>
              ))}
            </ul>
          )
        }
      </Loaded>
    </>
  );
}

function PullRow({
  provider_id,
  model,
  error,
  stage,
  percent,
  completed_bytes,
  total_bytes,
}: Pull) {
  const again = useMutation({ mutationFn: () => pull(provider_id, model), onError: toastError });
  const cancel = useMutation({
    mutationFn: () => unwrap(api.DELETE('/api/providers/{id}/pulls', about(provider_id, model))),
    onSuccess: () => refresh('pulls'),
    onError: toastError,
  });
  return (
    <RecordRow
      icon={Download}
      name={model}
      badges={error && <Badge tone="bad">Failed</Badge>}
      detail={
        error ?? (
          <>
            <progress className="pull" aria-label={`Pulling ${model}`} max={100} value={percent} />
            {stage === 'downloading'
              ? `${formatBytes(completed_bytes)} of ${formatBytes(total_bytes)}`
              : capitalize(stage ?? 'waiting')}
          </>
        )
      }
    >
      {error && (
        <Button small busy={again.isPending} onClick={() => again.mutate()}>
          Try again
        </Button>
      )}
      <IconButton
        small
        label={`${error ? 'Dismiss' : 'Cancel'} ${model}`}
        icon={X}
        busy={cancel.isPending}
        onClick={() => cancel.mutate()}
      />
    </RecordRow>
  );
}
