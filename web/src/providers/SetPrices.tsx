import { useState } from 'react';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { useName } from '../sharing/people';
import { Button, LinkButton } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { NumberField } from '../ui/Field';
import { type Unpriced, useUnpriced } from './prices';

/** Prices a model on the spot, so that no half-filled form is left. Others are told whom to ask. */
export function SetPrices(unpriced: Unpriced) {
  const { owner_id } = unpriced.provider;
  const isOwner = useMe().id === owner_id;
  const owner = useName(isOwner ? undefined : owner_id);
  const [open, setOpen] = useState(false);
  if (!isOwner) return <span>Ask {owner} to set its prices.</span>;
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Set prices
      </Button>
      {open && <PricesDialog {...unpriced} onClose={() => setOpen(false)} />}
    </>
  );
}

/** The way to price the model that an error names, if it still has no price. */
export function MissingPrices({ error }: { error: string }) {
  const words = error.split(/\s/);
  const [named, another] = useUnpriced().filter(({ model }) => words.includes(model));
  if (!named) return null;
  if (!another) return <SetPrices {...named} />;
  return (
    <LinkButton small href="/providers">
      See providers
    </LinkButton>
  );
}

function PricesDialog({ provider, model, onClose }: Unpriced & { onClose: () => void }) {
  const known = provider.models.find(({ id }) => id === model);
  const [input, setInput] = useState(known?.input_usd_per_mtok ?? null);
  const [output, setOutput] = useState(known?.output_usd_per_mtok ?? null);

  /** The list is replaced whole, so it is read afresh. */
  async function save() {
    const latest = await unwrap(api.GET('/api/providers/{id}', byId(provider.id)));
    const prices = { input_usd_per_mtok: input, output_usd_per_mtok: output };
    const models = latest.models.map((each) => (each.id === model ? { ...each, ...prices } : each));
    await unwrap(api.PATCH('/api/providers/{id}', { ...byId(provider.id), body: { models } }));
    await refresh('providers');
  }

  return (
    <FormDialog title={`Prices of ${model}`} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <p className="soft">
        What {provider.name} charges, in US dollars for a million tokens. Enter 0 if it is free.
      </p>
      <NumberField
        label="Input price"
        required
        min={0}
        step="any"
        value={input}
        onValue={setInput}
      />
      <NumberField
        label="Output price"
        required
        min={0}
        step="any"
        value={output}
        onValue={setOutput}
      />
    </FormDialog>
  );
}
