import type { Agent } from '../api/types';
import { Notice } from '../ui/Notice';
import { useUnpriced } from './prices';
import { SetPrices } from './SetPrices';

/** Names those of the agents that a cap in dollars would stop at their first call. */
export function UnpricedNotice({ agents }: { agents: Agent[] }) {
  return useUnpriced().map(({ provider, model }) => {
    const names = agents
      .filter((agent) => agent.provider_id === provider.id && agent.model === model)
      .map(({ name }) => name);
    return (
      names.length > 0 && (
        <Notice key={`${provider.id} ${model}`}>
          <div className="row wrap">
            <p>
              <strong>{model} has no price</strong>, so a cap in dollars stops {names.join(', ')}{' '}
              altogether.
            </p>
            <SetPrices provider={provider} model={model} />
          </div>
        </Notice>
      )
    );
  });
}
