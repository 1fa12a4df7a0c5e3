import { useQuery } from '@tanstack/react-query';
import { FlaskConical, Plug, Plus, SquareTerminal } from 'lucide-react';
import { useCanWrite, useMe } from '../account/me';
import { VisibilityBadge } from '../account/Visibility';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Provider } from '../api/types';
import { plural } from '../lib/format';
import { useName } from '../sharing/people';
import { LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { CODING_AGENTS } from './CodingAgentFields';
import { Embeddings } from './Embeddings';
import { useUnpriced } from './prices';
import { providersQuery } from './queries';
import { SearchEngines } from './SearchEngines';

export default function Providers() {
  const providers = useQuery(providersQuery);
  const isAdmin = useMe().role === 'admin';
  const add = useCanWrite() && (
    <LinkButton tone="primary" icon={Plus} href="/providers/new">
      Add provider
    </LinkButton>
  );
  return (
    <Page
      title="Providers"
      intro="Where your agents’ models come from."
      action={!!providers.data?.length && add}
    >
      <Loaded query={providers}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="No providers yet"
              intro="A provider is a service such as OpenAI or Anthropic, or a model server of your own."
              action={add}
            />
          ) : (
            <ul className="records">
              {all.map((provider) => (
                <ProviderRow key={provider.id} provider={provider} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {isAdmin && <SearchEngines />}
      {isAdmin && <Embeddings />}
    </Page>
  );
}

function ProviderRow({ provider }: { provider: Provider }) {
  const me = useMe();
  const isMine = me.id === provider.owner_id;
  const mayChange = provider.visibility === 'team' ? me.role === 'admin' : isMine;
  const canWrite = useCanWrite();
  const program = provider.coding_agent && CODING_AGENTS[provider.coding_agent];
  const scripted = provider.kind === 'scripted' && !program;
  const icon = program ? SquareTerminal : Plug;
  const unpriced = useUnpriced().filter((model) => model.provider.id === provider.id).length;
  const models =
    plural(provider.models.length, 'model') + (unpriced ? `, ${unpriced} with no price` : '');
  const owner = useName(isMine ? undefined : provider.owner_id);

  async function remove() {
    await unwrap(api.DELETE('/api/providers/{id}', byId(provider.id)));
    await refresh('providers');
  }

  return (
    <RecordRow
      icon={scripted ? FlaskConical : icon}
      name={provider.name}
      badges={
        <>
          <VisibilityBadge visibility={provider.visibility} />
          {!isMine && <Badge>From {owner}</Badge>}
        </>
      }
      detail={
        scripted
          ? 'Fixed replies for looking around. Not a real model.'
          : [program, models, provider.base_url].filter(Boolean).join(' · ')
      }
    >
      {provider.kind === 'ollama' && mayChange && canWrite && (
        <LinkButton small href={`/providers/${provider.id}/models`}>
          Models
        </LinkButton>
      )}
      {isMine && canWrite && (
        <>
          <LinkButton small href={`/providers/${provider.id}`}>
            Edit
          </LinkButton>
          <DeleteButton name={provider.name} onDelete={remove}>
            Its key and prices are removed. Agents that use it must be given another model first.
          </DeleteButton>
        </>
      )}
    </RecordRow>
  );
}
