import { useQuery } from '@tanstack/react-query';
import { ScanSearch } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Embeddings as Choice } from '../api/types';
import { plural } from '../lib/format';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { NamedOptions, SelectField, TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { providersQuery } from './queries';

const PROGRESS_MS = 2000;

function useTeamProviders() {
  const { data = [] } = useQuery(providersQuery);
  return data.filter(
    ({ visibility, kind }) => visibility === 'team' && !['scripted', 'anthropic'].includes(kind),
  );
}

export function Embeddings() {
  const choice = useQuery({
    queryKey: ['providers', 'embeddings'],
    queryFn: () => unwrap(api.GET('/api/embeddings')),
    refetchInterval: ({ state }) => (state.data?.waiting ? PROGRESS_MS : false),
  });
  const [open, setOpen] = useState(false);

  return (
    <Section
      title="Search by meaning"
      intro="Memories, documents and the wiki are found by their words. An embedding model also finds what is said in other words."
      action={
        <Button disabled={!choice.data} onClick={() => setOpen(true)}>
          {choice.data?.model ? 'Change model' : 'Choose model'}
        </Button>
      }
    >
      <Loaded query={choice}>{(chosen) => <Chosen {...chosen} />}</Loaded>
      {open && choice.data && <ModelDialog chosen={choice.data} onClose={() => setOpen(false)} />}
    </Section>
  );
}

function Chosen({ provider_id, model, embedded, waiting, error }: Choice) {
  const provider = useTeamProviders().find(({ id }) => id === provider_id);
  if (!model) return null;

  async function clear() {
    await unwrap(api.DELETE('/api/embeddings'));
    await refresh('providers');
  }

  const detail = [
    provider?.name,
    `${plural(embedded, 'passage')} embedded`,
    waiting && `${waiting} to go`,
  ];
  return (
    <>
      <ul className="records">
        <RecordRow icon={ScanSearch} name={model} detail={detail.filter(Boolean).join(' · ')}>
          <DeleteButton name={model} onDelete={clear}>
            Search goes back to words alone, and all embeddings are deleted.
          </DeleteButton>
        </RecordRow>
      </ul>
      {error && <Notice tone="error">{error}</Notice>}
    </>
  );
}

function ModelDialog({ chosen, onClose }: { chosen: Choice; onClose: () => void }) {
  const providers = useTeamProviders();
  const { values, bind } = useFields({
    provider_id: (providers.find(({ id }) => id === chosen.provider_id) ?? providers[0])?.id ?? '',
    model: chosen.model ?? '',
    price: chosen.usd_per_mtok?.toString() ?? '',
  });

  async function save() {
    const { price, ...model } = values;
    const body = { ...model, usd_per_mtok: price === '' ? null : Number(price) };
    await unwrap(api.POST('/api/embeddings', { body }));
    await refresh('providers');
  }

  return (
    <FormDialog title="Embedding model" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <SelectField
        label="Provider"
        required
        hint="One that is shared with the team and has embedding models. It is sent everyone’s memories, documents and questions, private ones too."
        {...bind('provider_id')}
      >
        <NamedOptions of={providers} />
      </SelectField>
      <TextField
        label="Model"
        required
        hint="Such as text-embedding-3-small. With another model, everything is embedded again."
        {...bind('model')}
      />
      <TextField
        label="Dollars for a million tokens"
        type="number"
        min={0}
        step="any"
        hint="Without a price, nothing is embedded for anyone under a budget."
        {...bind('price')}
      />
    </FormDialog>
  );
}
