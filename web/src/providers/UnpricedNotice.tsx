import { useMe } from '../account/me';
import type { Agent, Provider } from '../api/types';
import { useName } from '../sharing/people';
import { LinkButton } from '../ui/Button';
import { Notice } from '../ui/Notice';
import { useUnpriced } from './prices';

/** The way to a provider's prices or, for anyone but its owner, whom to ask. */
export function SetPrices({ provider: { id, owner_id } }: { provider: Provider }) {
  const isOwner = useMe().id === owner_id;
  const owner = useName(isOwner ? undefined : owner_id);
  if (!isOwner) return <span>Ask {owner} to set its prices.</span>;
  return (
    <LinkButton small href={`/providers/${id}`}>
      Set prices
    </LinkButton>
  );
}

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
            <SetPrices provider={provider} />
          </div>
        </Notice>
      )
    );
  });
}
