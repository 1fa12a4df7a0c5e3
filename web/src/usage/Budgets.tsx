import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, listAll, unwrap } from '../api/client';
import type { Budget } from '../api/types';
import { formatMoment, formatUsd } from '../lib/format';
import { UnpricedNotice } from '../providers/UnpricedNotice';
import { useName } from '../sharing/people';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { BudgetBar, levelOf, percentOfCap } from './BudgetBar';
import { budgetName, CapDialog, NewBudgetDialog } from './BudgetDialogs';
import { StopButton } from './StopButton';

export default function Budgets() {
  const budgets = useQuery({
    queryKey: ['budgets'],
    queryFn: () => listAll((page) => api.GET('/api/budgets', page)),
    staleTime: 0,
  });
  const agents = useQuery(agentsQuery).data ?? [];
  const [adding, setAdding] = useState(false);
  const add = useCanWrite() && (
    <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
      New budget
    </Button>
  );
  return (
    <Page
      title="Budgets"
      intro="A model call that could pass a cap is not made."
      action={<StopButton />}
    >
      <Loaded query={budgets}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="No budgets yet"
              intro="A budget caps what the team, a person, an agent or a project spends in an hour, a day or a month."
              action={add}
            />
          ) : (
            <>
              <UnpricedNotice agents={agents} />
              <ul className="records">
                {all.map((budget) => (
                  <BudgetRow key={budget.id} budget={budget} />
                ))}
              </ul>
              <div className="row end">{add}</div>
            </>
          )
        }
      </Loaded>
      {adding && <NewBudgetDialog budgets={budgets.data ?? []} onClose={() => setAdding(false)} />}
    </Page>
  );
}

function BudgetRow({ budget }: { budget: Budget }) {
  const [changing, setChanging] = useState(false);
  const { usd, spent_usd, reserved_usd } = budget;
  const name = budgetName(budget);
  const setter = useName(budget.may_change ? undefined : budget.owner_id);
  const percent = Math.floor(percentOfCap(spent_usd, usd));
  const spent = `${formatUsd(spent_usd)} of ${formatUsd(usd)}`;

  async function remove() {
    await unwrap(api.DELETE('/api/budgets/{id}', byId(budget.id)));
    await refresh('budgets');
  }

  return (
    <li className="record">
      <div className="record-text">
        <strong>{name}</strong> <Badge tone={levelOf(percent)}>{percent}%</Badge>
      </div>
      {budget.may_change && (
        <div className="record-buttons">
          <Button small onClick={() => setChanging(true)}>
            Change cap
          </Button>
          <DeleteButton name={name} onDelete={remove}>
            It no longer limits spending. What was spent stays under Usage.
          </DeleteButton>
        </div>
      )}
      <BudgetBar name={name} inWords={spent} cap={usd} spent={spent_usd} held={reserved_usd} />
      <p className="hint">
        {spent} spent
        {reserved_usd > 0 && `, and ${formatUsd(reserved_usd)} held for calls under way`}. Resets{' '}
        {formatMoment(budget.resets_at)}.
        {!budget.may_change && ` ${setter} set it, and can raise it.`}
      </p>
      {changing && <CapDialog budget={budget} onClose={() => setChanging(false)} />}
    </li>
  );
}
