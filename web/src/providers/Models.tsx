import { useMutation } from '@tanstack/react-query';
import { PlugZap, Plus, Radar } from 'lucide-react';
import { useState } from 'react';
import { api, unwrap } from '../api/client';
import { ApiError } from '../api/error';
import type { Input, Model } from '../api/types';
import { plural } from '../lib/format';
import { Button } from '../ui/Button';
import { ErrorNotice, Notice } from '../ui/Notice';
import { ModelRow } from './ModelRow';
import { discoverModels, MOST_OFFERED } from './queries';

interface Props {
  /** The provider to ask, saved or not. */
  target: Input<'providers_discover'>;
  value: Model[];
  onValue: (models: Model[]) => void;
  /** Told which models the server has that were not in the list. */
  onFound: (ids: string[]) => void;
}

/** A provider's models: finding, adding, pricing and testing them. */
export function Models({ target, value: models, onValue, onFound }: Props) {
  const [typed, setTyped] = useState('');
  const discover = useMutation({
    mutationFn: () => discoverModels(target),
  });
  // Given with each call, because those callbacks are dropped once the address has changed.
  const taking = {
    onSuccess: (found: Model[]) => {
      onFound(found.map(({ id }) => id).filter((id) => !models.some((model) => model.id === id)));
      if (models.length === 0 && found.length <= MOST_OFFERED) onValue(found);
    },
  };
  const test = useMutation({
    mutationFn: async (tested: Props['target']) => {
      const model = models[0] ?? (await discover.mutateAsync(undefined, taking))[0];
      return unwrap(api.POST('/api/providers/test', { body: { ...tested, model: model?.id } }));
    },
  });

  function add(id: string) {
    if (id && !models.some((model) => model.id === id)) {
      onValue([...models, discover.data?.find((model) => model.id === id) ?? { id }]);
    }
    setTyped('');
  }

  const offered = (discover.data ?? []).filter(
    ({ id }) =>
      id.toLowerCase().includes(typed.trim().toLowerCase()) &&
      !models.some((model) => model.id === id),
  );
  return (
    <fieldset className="models stack tight">
      <legend>Models</legend>
      {models.length > 0 && (
        <ul className="model-list">
          {models.map((model) => (
            <ModelRow
              key={model.id}
              model={model}
              onChange={(changed) =>
                onValue(models.map((other) => (other === model ? changed : other)))
              }
              onRemove={() => onValue(models.filter((other) => other !== model))}
            />
          ))}
        </ul>
      )}
      <div className="row">
        <input
          className="control"
          aria-label="Model to add"
          placeholder="Add a model by name"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter') return;
            event.preventDefault();
            add(typed.trim());
          }}
        />
        <Button disabled={!typed.trim()} onClick={() => add(typed.trim())}>
          Add
        </Button>
      </div>
      {discover.data && (
        <div className="row wrap">
          <span className="hint" role="status">
            Found {plural(discover.data.length, 'model')}.
            {offered.length > MOST_OFFERED && ' Type above to narrow the list.'}
          </span>
          {offered.slice(0, MOST_OFFERED).map(({ id }) => (
            <Button key={id} small icon={Plus} onClick={() => add(id)}>
              {id}
            </Button>
          ))}
        </div>
      )}
      <div className="row wrap">
        <Button
          icon={Radar}
          busy={discover.isPending}
          onClick={() => {
            test.reset();
            discover.mutate(undefined, taking);
          }}
        >
          Find models
        </Button>
        <Button
          icon={PlugZap}
          busy={test.isPending}
          onClick={() => {
            if (discover.isError) discover.reset();
            test.mutate(target);
          }}
        >
          Test connection
        </Button>
      </div>
      {test.error instanceof ApiError && test.error.status === 402 ? (
        <Untested refusal={test.error} />
      ) : (
        <ErrorNotice error={test.error ?? discover.error} />
      )}
      {test.data && JSON.stringify(test.variables) === JSON.stringify(target) && (
        <Notice tone="success">
          It works: {test.data.model} answered in {test.data.milliseconds} ms.
        </Notice>
      )}
    </fieldset>
  );
}

/** A test is a model call like any other, so a budget can refuse it. */
function Untested({ refusal }: { refusal: ApiError }) {
  return (
    <Notice>
      <strong>Not tested, because of a budget. You can still save this provider.</strong>
      {refusal.type === '/problems/unpriced' ? (
        <p>
          Under a cap, a model runs only once its prices are saved. Open the model above, enter its
          input and output prices, and save. Then test it from the provider’s page.
        </p>
      ) : (
        <p>{refusal.message}</p>
      )}
    </Notice>
  );
}
