import { useQuery } from '@tanstack/react-query';
import type { AgentVersion, Provider } from '../../api/types';
import { Swap, Words } from '../../diff/Words';
import { providersQuery } from '../../providers/queries';

type Configuration = AgentVersion['configuration'];
type Field = keyof Configuration;

/** As the agent's form names them, and in its order. */
const FIELD_LABELS: Record<Field, string> = {
  name: 'Name',
  provider_id: 'Provider',
  model: 'Model',
  description: 'Description',
  personality: 'Personality',
  instructions: 'Instructions',
  network: 'Internet for commands',
  tools: 'Tools',
  fallbacks: 'Fallback models',
  reasoning: 'Reasoning',
  max_output_tokens: 'Longest reply',
  max_workers: 'Workers at once',
  max_steps: 'Most steps',
  max_seconds: 'Longest run',
};

const PROSE: Field[] = ['description', 'personality', 'instructions'];

function toText(of: Configuration, field: Field, providers: Provider[]): string {
  const nameOf = (id: string) =>
    providers.find((provider) => provider.id === id)?.name ?? `Unavailable (${id.slice(-6)})`;
  switch (field) {
    case 'provider_id':
      return nameOf(of.provider_id);
    case 'network':
      return of.network ? 'on' : 'off';
    case 'tools': {
      const policies = Object.entries(of.tools).map(([tool, policy]) => `${tool}: ${policy}`);
      return policies.sort().join(', ') || 'the defaults';
    }
    case 'fallbacks':
      return (
        of.fallbacks
          .map(({ model, provider_id }) => `${model} · ${nameOf(provider_id)}`)
          .join(', ') || 'none'
      );
    default:
      return String(of[field] ?? 'none');
  }
}

/** Each field that differs between two configurations. */
export function Changes({ before, after }: { before: Configuration; after: Configuration }) {
  const providers = useQuery(providersQuery).data ?? [];
  const changes = (Object.keys(FIELD_LABELS) as Field[])
    .map((field) => ({
      field,
      from: toText(before, field, providers),
      to: toText(after, field, providers),
    }))
    .filter(({ from, to }) => from !== to);

  if (changes.length === 0) return <p className="hint">The settings are the same.</p>;
  return (
    <dl className="changes">
      {changes.map(({ field, from, to }) => (
        <div key={field}>
          <dt className="hint">{FIELD_LABELS[field]}</dt>
          <dd>
            {PROSE.includes(field) ? <Words from={from} to={to} /> : <Swap from={from} to={to} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}
