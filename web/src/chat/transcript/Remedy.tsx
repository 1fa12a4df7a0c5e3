import { UNPRICED } from '../../api/error';
import { useUnpriced } from '../../providers/prices';
import { SetPrices } from '../../providers/UnpricedNotice';
import { LinkButton } from '../../ui/Button';

/** Leads to the page that a refusal for money names. A run's error is prose, with no code. */
export default function Remedy({ error }: { error: string }) {
  return (
    <>
      {error.includes('under Budgets') && (
        <LinkButton small href="/budgets">
          See budgets
        </LinkButton>
      )}
      {error.includes(UNPRICED) && <Prices error={error} />}
    </>
  );
}

function Prices({ error }: { error: string }) {
  const [named, another] = useUnpriced().filter(({ model }) => error.includes(model + UNPRICED));
  if (named && !another) return <SetPrices provider={named.provider} />;
  return (
    <LinkButton small href="/providers">
      See providers
    </LinkButton>
  );
}
