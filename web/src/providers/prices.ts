import { useQuery } from '@tanstack/react-query';
import type { Provider } from '../api/types';
import { presetsQuery, providersQuery } from './queries';

export interface Unpriced {
  provider: Provider;
  model: string;
}

/** The models that no budget lets run. Those of a local server or a subscription count as free. */
export function useUnpriced(): Unpriced[] {
  const providers = useQuery(providersQuery).data ?? [];
  const presets = useQuery(presetsQuery).data ?? [];
  const charging = presets.filter(({ local, format }) => !local && format !== 'login');
  return providers
    .filter(({ kind }) => charging.some((preset) => preset.kind === kind))
    .flatMap((provider) =>
      provider.models
        .filter((model) => model.input_usd_per_mtok == null || model.output_usd_per_mtok == null)
        .map(({ id }) => ({ provider, model: id })),
    );
}
