import { useMutation, useQuery } from '@tanstack/react-query';
import { Archive } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Backup, BackupSchedule } from '../api/types';
import { formatBytes, formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { DeleteButton } from '../ui/DeleteButton';
import { Dialog } from '../ui/Dialog';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Badge, Page, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { ScheduleForm } from './ScheduleForm';

const POLL_MS = 1000;
const KINDS = { manual: 'Manual', scheduled: 'Scheduled', upgrade: 'Before an upgrade' };

/** The schedule is read first, so that a backup that it calls finished is in the list. */
async function load() {
  const schedule = await unwrap(api.GET('/api/backup-schedule'));
  const { items } = await unwrap(api.GET('/api/backups'));
  return { schedule, backups: items };
}

function RestoreButton({ name }: { name: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Restore…
      </Button>
      {open && (
        <Dialog kind="wide" title="Restore this backup" onClose={() => setOpen(false)}>
          <div className="stack">
            <p className="soft">
              It holds everyone’s private chats, so it is restored on the server, not from here.
              This command checks it, and says what it would replace:
            </p>
            <CopyBox text={`covey restore ${name}`} label="Copy the command" />
            <p className="soft">
              If you started Covey with <code>make run</code>, go to that folder and write{' '}
              <code>build/bin/covey</code> for <code>covey</code>.
            </p>
            <p className="soft">
              Add <code>--yes</code> to go ahead. Everyone then logs in again, and{' '}
              <code>covey restore --undo --yes</code> brings back what was replaced. The manual’s
              page on backups has the commands for Compose.
            </p>
          </div>
        </Dialog>
      )}
    </>
  );
}

function BackupRow({ backup }: { backup: Backup }) {
  async function remove() {
    await unwrap(api.DELETE('/api/backups/{id}', byId(backup.id)));
    await refresh('backups');
  }
  return (
    <RecordRow
      icon={Archive}
      name={formatMoment(backup.created_at)}
      badges={
        <>
          <Badge>{KINDS[backup.kind]}</Badge>
          {!backup.encrypted && <Badge>Without secrets</Badge>}
        </>
      }
      detail={`${formatBytes(backup.bytes)} · ${backup.name}`}
    >
      <RestoreButton name={backup.name} />
      <DeleteButton name={backup.name} onDelete={remove}>
        The file is deleted from the server.
      </DeleteButton>
    </RecordRow>
  );
}

function Shelf({ schedule, backups }: { schedule: BackupSchedule; backups: Backup[] }) {
  const make = useMutation({
    mutationFn: () => unwrap(api.POST('/api/backups')),
    onSuccess: () => refresh('backups'),
  });
  return (
    <Section
      title="On the server"
      intro={
        <>
          Copy them to another machine, or they are lost with this one. By default they are in{' '}
          <code>backups/</code>, in the data folder that Covey names as it starts.
        </>
      }
      action={
        <Button busy={make.isPending || schedule.working} onClick={() => make.mutate()}>
          Back up now
        </Button>
      }
    >
      <ErrorNotice error={make.error} />
      {schedule.problem && <Notice tone="error">The last backup failed. {schedule.problem}</Notice>}
      {backups.length === 0 ? (
        <p className="soft">There is no backup yet.</p>
      ) : (
        <ul className="records">
          {backups.map((backup) => (
            <BackupRow key={backup.id} backup={backup} />
          ))}
        </ul>
      )}
    </Section>
  );
}

export default function Backups() {
  const query = useQuery({
    queryKey: ['backups'],
    queryFn: load,
    refetchInterval: ({ state }) => (state.data?.schedule.working ? POLL_MS : false),
    gcTime: 0,
  });
  return (
    <Page title="Backups" intro="Each holds the whole team’s chats, settings and files.">
      <Loaded query={query}>
        {(data) => (
          <>
            <Shelf {...data} />
            <ScheduleForm saved={data.schedule} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
