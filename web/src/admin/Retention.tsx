import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Retention as Rules, RetentionPreview } from '../api/types';
import { FormDialog } from '../ui/Dialog';
import { NumberField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { toast } from '../ui/Notice';
import { Page, Section } from '../ui/Page';

const KINDS = [
  {
    kind: 'chats',
    label: 'Chats',
    hint: 'From the last message. Attachments and a shared chat’s files go too. A chat stays while a run, mission, schedule or heartbeat uses it.',
  },
  { kind: 'audit', label: 'Audit log', hint: 'Who did what. Export it first if you need a copy.' },
  {
    kind: 'usage',
    label: 'Usage',
    hint: 'The record of each model call. This month’s and missions’ always stay, since budgets count them.',
  },
  { kind: 'notifications', label: 'Notifications', hint: 'Whether or not they have been read.' },
  { kind: 'occurrences', label: 'Schedule history', hint: 'Each schedule keeps its latest entry.' },
  {
    kind: 'workflow_runs',
    label: 'Workflow runs',
    hint: 'Those that have ended, with their steps’ chats.',
  },
  {
    kind: 'room_messages',
    label: 'Room messages',
    hint: 'An agent’s own chat there keeps what it was shown, until that chat goes.',
  },
] as const;

function preview(rules: Rules) {
  const query = Object.fromEntries(Object.entries(rules).filter(([, days]) => days !== null));
  return unwrap(api.GET('/api/retention/preview', { params: { query } }));
}

async function save(body: Rules) {
  await unwrap(api.PATCH('/api/retention', { body }));
  await refresh('retention');
  toast('Saved.');
}

function RulesForm({ saved }: { saved: Rules }) {
  const [rules, setRules] = useState(saved);
  const [doomed, setDoomed] = useState<RetentionPreview>();
  // A preview counts by the saved rule where it is given none.
  const losses = (counts: RetentionPreview) =>
    KINDS.filter(({ kind }) => rules[`${kind}_days`] !== null && counts[kind] > 0);

  const submit = useMutation({
    async mutationFn() {
      const counts = await preview(rules);
      if (losses(counts).length > 0) setDoomed(counts);
      else await save(rules);
    },
  });
  return (
    <>
      <Form action={submit} submitLabel="Save">
        {KINDS.map(({ kind, label, hint }) => (
          <NumberField
            key={kind}
            label={label}
            hint={hint}
            placeholder="Keep forever"
            min={1}
            value={rules[`${kind}_days`]}
            onValue={(days) => setRules({ ...rules, [`${kind}_days`]: days })}
          />
        ))}
      </Form>
      {doomed && (
        <FormDialog
          title="Delete old records?"
          submitLabel="Save and delete"
          danger
          onSubmit={() => save(rules)}
          onClose={() => setDoomed(undefined)}
        >
          <p>These go now, whoever they belong to. Only a backup can bring them back.</p>
          <ul>
            {losses(doomed).map(({ kind, label }) => (
              <li key={kind}>
                {label}: <strong>{doomed[kind].toLocaleString()}</strong>
              </li>
            ))}
          </ul>
        </FormDialog>
      )}
    </>
  );
}

export default function Retention() {
  const rules = useQuery({
    queryKey: ['retention'],
    queryFn: () => unwrap(api.GET('/api/retention')),
    gcTime: 0,
  });
  return (
    <Page title="Retention" intro="For how long the whole team’s records are kept.">
      <Section
        title="Days to keep"
        intro="An empty field keeps everything. You see what would go before anything does."
      >
        <Loaded query={rules}>{(saved) => <RulesForm saved={saved} />}</Loaded>
      </Section>
    </Page>
  );
}
