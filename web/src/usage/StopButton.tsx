import { OctagonX } from 'lucide-react';
import { useState } from 'react';
import { useMe } from '../account/me';
import { cache } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Input } from '../api/types';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { SelectField, TextField } from '../ui/Field';
import { stopQuery } from './stop';

const EFFECTS = {
  all: 'Every reply under way or queued is cancelled, and new messages are refused.',
  autonomous: 'Runs that no person is waiting for are cancelled and refused. Chats go on.',
};

/** Only admins have it. */
export function StopButton() {
  const [open, setOpen] = useState(false);
  if (useMe().role !== 'admin') return null;
  return (
    <>
      <Button icon={OctagonX} onClick={() => setOpen(true)}>
        Emergency stop
      </Button>
      {open && <StopDialog onClose={() => setOpen(false)} />}
    </>
  );
}

function StopDialog({ onClose }: { onClose: () => void }) {
  const [scope, setScope] = useState<NonNullable<Input<'stop_engage'>['scope']>>('all');
  const [reason, setReason] = useState('');

  async function engage() {
    const body = { scope, reason: reason.trim() || undefined };
    cache.setQueryData(stopQuery.queryKey, await unwrap(api.POST('/api/stop', { body })));
  }

  return (
    <FormDialog
      danger
      title="Emergency stop"
      submitLabel="Stop now"
      onSubmit={engage}
      onClose={onClose}
    >
      <SelectField label="What to stop" hint={EFFECTS[scope]} value={scope} onValue={setScope}>
        <option value="all">All runs, for everyone</option>
        <option value="autonomous">Only autonomous runs</option>
      </SelectField>
      <TextField
        label="Reason"
        hint="Optional. Everyone sees it until an admin lifts the stop."
        value={reason}
        onValue={setReason}
      />
    </FormDialog>
  );
}
