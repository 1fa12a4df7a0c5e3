import { useQuery } from '@tanstack/react-query';
import { Globe, Plus } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { SearchEngine } from '../api/types';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { SelectField, TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Disclosure, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';

const KINDS: Record<SearchEngine['kind'], { label: string; keyUrl?: string }> = {
  brave: { label: 'Brave', keyUrl: 'https://api-dashboard.search.brave.com/app/keys' },
  tavily: { label: 'Tavily', keyUrl: 'https://app.tavily.com/' },
  searxng: { label: 'SearXNG' },
};

export function SearchEngines() {
  const engines = useQuery({
    queryKey: ['search-engines'],
    queryFn: () => listAll((page) => api.GET('/api/search-engines', page)),
  });
  const [open, setOpen] = useState<{ engine?: SearchEngine }>();

  async function remove(id: string) {
    await unwrap(api.DELETE('/api/search-engines/{id}', byId(id)));
    await refresh('search-engines');
  }

  return (
    <Section
      title="Web search"
      intro="The team’s agents need a search engine to search the web. Several are tried in order."
      action={
        <Button icon={Plus} onClick={() => setOpen({})}>
          Add engine
        </Button>
      }
    >
      <Loaded query={engines}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((engine) => (
                <RecordRow
                  key={engine.id}
                  icon={Globe}
                  name={KINDS[engine.kind].label}
                  detail={engine.base_url}
                >
                  <Button small onClick={() => setOpen({ engine })}>
                    Edit
                  </Button>
                  <DeleteButton name={KINDS[engine.kind].label} onDelete={() => remove(engine.id)}>
                    Agents will no longer search with it.
                  </DeleteButton>
                </RecordRow>
              ))}
            </ul>
          )
        }
      </Loaded>
      {open && <EngineDialog {...open} onClose={() => setOpen(undefined)} />}
    </Section>
  );
}

function EngineDialog({ engine, onClose }: { engine?: SearchEngine; onClose: () => void }) {
  const { values, change, bind, edited } = useFields({
    kind: engine?.kind ?? 'brave',
    base_url: engine?.base_url ?? '',
    api_key: '',
  });
  const { label, keyUrl } = KINDS[values.kind];
  const { base_url, api_key } = edited();
  const keepsKey = engine !== undefined && base_url === undefined;

  async function save() {
    const body = { base_url, api_key };
    await unwrap(
      engine
        ? api.PATCH('/api/search-engines/{id}', { ...byId(engine.id), body })
        : api.POST('/api/search-engines', { body: { ...body, kind: values.kind } }),
    );
    await refresh('search-engines');
  }

  return (
    <FormDialog
      title={engine ? `Edit ${label}` : 'Add a search engine'}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      {!engine && (
        <SelectField
          label="Engine"
          value={values.kind}
          onValue={(kind) => change({ kind, base_url: '', api_key: '' })}
        >
          {Object.entries(KINDS).map(([kind, { label }]) => (
            <option key={kind} value={kind}>
              {label}
            </option>
          ))}
        </SelectField>
      )}
      {keyUrl ? (
        <>
          <TextField
            label="API key"
            type="password"
            autoComplete="new-password"
            required={!keepsKey}
            placeholder={keepsKey ? 'Saved. Leave empty to keep it.' : undefined}
            hint={
              <>
                Stored encrypted, and never shown again.{' '}
                <a href={keyUrl} target="_blank" rel="noreferrer">
                  Get a key from {label}
                </a>
              </>
            }
            {...bind('api_key')}
          />
          <Disclosure summary="More settings">
            <TextField
              label="Address"
              type="url"
              placeholder={`${label}’s own`}
              {...bind('base_url')}
            />
          </Disclosure>
        </>
      ) : (
        <TextField
          label="Address"
          type="url"
          required
          hint="Your own server. Its settings.yml must list json under search.formats."
          {...bind('base_url')}
        />
      )}
    </FormDialog>
  );
}
