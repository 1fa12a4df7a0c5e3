import './inbox.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { ShieldQuestion } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Approval, Input, Run } from '../api/types';
import { Arguments } from '../chat/tools/Arguments';
import { asInput } from '../chat/tools/call';
import { capitalize, formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { toastError } from '../ui/Notice';
import { Disclosure } from '../ui/Page';
import { approvalsQuery } from './queries';

/** The request that a run is parked on. */
export default function RunApproval({ run }: { run: Pick<Run, 'id'> }) {
  return (
    <Loaded query={useQuery(approvalsQuery)}>
      {(all) => {
        const approval = all.find(({ run_id }) => run_id === run.id);
        return approval && <Request key={approval.id} approval={approval} />;
      }}
    </Loaded>
  );
}

function Request({ approval }: { approval: Approval }) {
  return (
    <div className="approval stack tight" role="group" aria-label="Approval">
      <p className="row">
        <ShieldQuestion />
        <strong>Allow the agent to {approval.action}?</strong>
      </p>
      <Details approval={approval} />
      {useCanWrite() && <Choices approval={approval} />}
      <p className="hint">Expires {formatMoment(approval.expires_at)}</p>
    </div>
  );
}

function labelOf(argument: string, isNamed: boolean) {
  if (isNamed && argument === 'id') return 'Which';
  if (isNamed && argument === 'cron') return 'When';
  return capitalize((isNamed ? argument.replace(/_id$/, '') : argument).replaceAll('_', ' '));
}

/** Every argument, with names in place of ids. Names need not be unique, so the ids stay at hand. */
function Details({ approval }: { approval: Approval }) {
  const input = asInput(approval.arguments);
  const names = new Map(Object.entries(approval.names));
  const shown = Object.entries(input).map(
    ([key, value]) => [key, names.get(key) ?? value] as const,
  );
  return (
    <>
      <Arguments input={Object.fromEntries(shown)} label={(key) => labelOf(key, names.has(key))} />
      <Disclosure summary="The exact call">
        <Arguments input={{ tool: approval.tool, arguments: input }} />
      </Disclosure>
    </>
  );
}

function Choices({ approval }: { approval: Approval }) {
  const [refusing, setRefusing] = useState(false);
  const [reason, setReason] = useState('');
  const decide = useMutation({
    mutationFn: (body: Input<'approvals_decide'>) =>
      unwrap(api.POST('/api/approvals/{id}/decision', { ...byId(approval.id), body })),
    // It may have been decided elsewhere, and then this card is gone before it could say so.
    onError: toastError,
    onSettled: () => Promise.all([refresh('runs'), refresh('grants')]),
  });
  const busy = decide.isPending;
  return (
    <div className="row wrap">
      <Button tone="primary" busy={busy} onClick={() => decide.mutate({ allow: true })}>
        Allow once
      </Button>
      <Button
        title={`Lets it ${approval.action} in this chat without asking, whatever the details`}
        busy={busy}
        onClick={() => decide.mutate({ allow: true, always: true })}
      >
        Always in this chat
      </Button>
      <Button busy={busy} onClick={() => setRefusing(true)}>
        Refuse
      </Button>
      {refusing && (
        <FormDialog
          danger
          title={`Refuse to let it ${approval.action}`}
          submitLabel="Refuse"
          onSubmit={() => decide.mutateAsync({ allow: false, reason: reason.trim() || undefined })}
          onClose={() => setRefusing(false)}
        >
          <TextField
            label="Reason"
            hint={
              approval.tool.startsWith('coding_')
                ? 'Optional, and kept in the chat. A coding agent hears only that you refused.'
                : 'Optional. The agent is told, so say what it should do instead.'
            }
            value={reason}
            onValue={setReason}
          />
        </FormDialog>
      )}
    </div>
  );
}
