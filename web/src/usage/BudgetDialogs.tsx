import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useMe } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Budget } from '../api/types';
import { formatUsd } from '../lib/format';
import { projectsQuery } from '../projects/queries';
import { UnpricedNotice } from '../providers/UnpricedNotice';
import { directoryQuery } from '../sharing/people';
import { FormDialog } from '../ui/Dialog';
import { Options, SelectField, TextField, type Bound } from '../ui/Field';
import { Notice } from '../ui/Notice';

const PERIODS = { hour: 'Hourly', day: 'Daily', month: 'Monthly' };

export const budgetName = ({ period, subject }: Budget) =>
  `${PERIODS[period]} budget for ${subject}`;

/** The cap is kept as typed, so that "0.0" can become "0.05". */
function CapField(props: Bound) {
  return (
    <TextField
      label="Cap"
      hint="In US dollars. What was already spent in this period counts."
      type="number"
      required
      min={0}
      step="any"
      {...props}
    />
  );
}

/** What this person may cap, in groups: an admin anything, a member only their own. */
function useTargets() {
  const me = useMe();
  const isAdmin = me.role === 'admin';
  const isOffered = ({ access }: { access: string }) => isAdmin || access === 'owner';
  const people = useQuery({ ...directoryQuery, enabled: isAdmin }).data ?? [];
  const agents = useQuery(agentsQuery).data ?? [];
  const projects = useQuery(projectsQuery).data ?? [];
  return [
    { scope: 'user', label: 'People', all: isAdmin ? people.filter(({ active }) => active) : [me] },
    { scope: 'agent', label: 'Agents', all: agents.filter(isOffered) },
    { scope: 'project', label: 'Projects', all: projects.filter(isOffered) },
  ] as const;
}

export function NewBudgetDialog({ budgets, onClose }: { budgets: Budget[]; onClose: () => void }) {
  const me = useMe();
  const targets = useTargets();
  // Empty for the team.
  const [id, setId] = useState(me.role === 'admin' ? '' : me.id);
  const [period, setPeriod] = useState<Budget['period']>('month');
  const [cap, setCap] = useState('');
  const agents = useQuery(agentsQuery).data ?? [];
  const capped = agents.find((agent) => agent.id === id);
  const twin = budgets.find((other) => (other.scope_id ?? '') === id && other.period === period);

  async function create() {
    const scope = targets.find(({ all }) => all.some((each) => each.id === id))?.scope ?? 'team';
    const body = { scope, scope_id: id || null, period, usd: Number(cap) } as const;
    await unwrap(api.POST('/api/budgets', { body }));
    await refresh('budgets');
  }

  return (
    <FormDialog title="New budget" submitLabel="Create budget" onSubmit={create} onClose={onClose}>
      <SelectField label="For" value={id} onValue={setId}>
        {me.role === 'admin' && <option value="">The whole team</option>}
        {targets
          .filter(({ all }) => all.length > 0)
          .map(({ label, all }) => (
            <optgroup key={label} label={label}>
              {all.map((target) => (
                <option key={target.id} value={target.id}>
                  {target.name}
                </option>
              ))}
            </optgroup>
          ))}
      </SelectField>
      <SelectField
        label="Period"
        hint="By the calendar, in UTC."
        value={period}
        onValue={setPeriod}
      >
        <Options of={PERIODS} />
      </SelectField>
      <CapField value={cap} onValue={setCap} />
      {twin && (
        <Notice>
          There is already one of {formatUsd(twin.usd)}. Both would apply, so a higher cap here
          would allow no more.
        </Notice>
      )}
      <UnpricedNotice agents={capped ? [capped] : agents} />
    </FormDialog>
  );
}

export function CapDialog({ budget, onClose }: { budget: Budget; onClose: () => void }) {
  const [cap, setCap] = useState(String(budget.usd));

  async function save() {
    await unwrap(
      api.PATCH('/api/budgets/{id}', { ...byId(budget.id), body: { usd: Number(cap) } }),
    );
    await refresh('budgets');
  }

  return (
    <FormDialog title={budgetName(budget)} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <CapField value={cap} onValue={setCap} />
    </FormDialog>
  );
}
