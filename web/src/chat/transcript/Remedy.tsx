import type { Run } from '../../api/types';
import { MissingPrices } from '../../providers/SetPrices';
import { LinkButton } from '../../ui/Button';

/** Leads to the page on which a budget's refusal can be mended. */
export default function Remedy({ run }: { run: Run }) {
  if (run.budget_refusal === 'unpriced') return <MissingPrices error={run.error ?? ''} />;
  return (
    run.budget_refusal === 'cap' && (
      <LinkButton small href="/budgets">
        See budgets
      </LinkButton>
    )
  );
}
