import type { Run } from '../../api/types';
import { useUnpriced } from '../../providers/prices';
import { SetPrices } from '../../providers/UnpricedNotice';
import { LinkButton } from '../../ui/Button';

/** Leads to the page on which a budget's refusal can be mended. */
export default function Remedy({ run }: { run: Run }) {
  if (run.budget_refusal === 'unpriced') return <Prices error={run.error ?? ''} />;
  return (
    run.budget_refusal === 'cap' && (
      <LinkButton small href="/budgets">
        See budgets
      </LinkButton>
    )
  );
}

function Prices({ error }: { error: string }) {
  const words = error.split(/\s/);
  const [named, another] = useUnpriced().filter(({ model }) => words.includes(model));
  if (named && !another) return <SetPrices provider={named.provider} />;
  return (
    <LinkButton small href="/providers">
      See providers
    </LinkButton>
  );
}
