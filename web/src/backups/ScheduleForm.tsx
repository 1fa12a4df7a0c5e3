import { useMutation } from '@tanstack/react-query';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { BackupSchedule } from '../api/types';
import { formatMoment } from '../lib/format';
import { useFields } from '../lib/hooks';
import { NumberField, SelectField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Notice, toast } from '../ui/Notice';
import { Section } from '../ui/Page';

const INTERVALS = new Map([
  [1, 'Every hour'],
  [6, 'Every 6 hours'],
  [24, 'Every day'],
  [168, 'Every week'],
  [0, 'Never'],
]);

export function ScheduleForm({ saved }: { saved: BackupSchedule }) {
  const { values, bind } = useFields<{ hours: string; keep: number | null }>({
    hours: String(saved.every_hours),
    keep: saved.keep,
  });
  const save = useMutation({
    async mutationFn() {
      const body = { every_hours: Number(values.hours), keep: values.keep ?? undefined };
      await unwrap(api.PATCH('/api/backup-schedule', { body }));
      await refresh('backups');
      toast('Saved.');
    },
  });
  return (
    <Section
      title="Schedule"
      intro={saved.next_at ? `The next is due ${formatMoment(saved.next_at)}.` : 'None is due.'}
    >
      {!saved.has_passphrase && (
        <Notice>
          These backups open only with the master key, by default <code>master.key</code> in the
          data folder. Keep a copy of it away from the server, or set{' '}
          <code>COVEY_BACKUP_PASSPHRASE</code>.
        </Notice>
      )}
      <Form action={save} submitLabel="Save">
        <SelectField label="Back up" {...bind('hours')}>
          {[...new Set([...INTERVALS.keys(), saved.every_hours])].map((hours) => (
            <option key={hours} value={hours}>
              {INTERVALS.get(hours) ?? `Every ${hours} hours`}
            </option>
          ))}
        </SelectField>
        <NumberField
          label="Scheduled backups to keep"
          hint="The oldest goes once a new one is safe. Manual ones stay until you delete them."
          required
          min={1}
          max={365}
          {...bind('keep')}
        />
      </Form>
    </Section>
  );
}
