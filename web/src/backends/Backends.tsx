import './backends.css';
import { useQuery } from '@tanstack/react-query';
import { Plus, Server, Stethoscope } from 'lucide-react';
import { useState } from 'react';
import type { Backend, BackendKind } from '../api/types';
import { plural } from '../lib/format';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Badge, Page } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { BackendDialog } from './BackendDialog';
import { DeleteBackend } from './DeleteBackend';
import { backendsQuery, checkQuery, kindsQuery } from './queries';

const CLOSED = { everyone: '', admins: 'Admins only', nobody: 'Closed' };

export default function Backends() {
  const kinds = useQuery(kindsQuery).data ?? [];
  const [open, setOpen] = useState<{ backend?: Backend }>();
  return (
    <Page
      title="Backends"
      intro="Where projects keep their files and run their commands. Every one isolates them in the same way."
      action={
        <Button tone="primary" icon={Plus} onClick={() => setOpen({})}>
          Add backend
        </Button>
      }
    >
      <Loaded query={useQuery(backendsQuery)}>
        {(all) => (
          <ul className="records">
            <RecordRow
              icon={Server}
              name="This server"
              badges={<Badge>Default</Badge>}
              detail="The built-in sandbox, under bubblewrap. It also has people’s own folders."
            />
            {all.map((backend) => (
              <BackendRow
                key={backend.id}
                backend={backend}
                kind={kinds.find(({ kind }) => kind === backend.kind)}
                onEdit={() => setOpen({ backend })}
              />
            ))}
          </ul>
        )}
      </Loaded>
      {open && <BackendDialog {...open} kinds={kinds} onClose={() => setOpen(undefined)} />}
    </Page>
  );
}

interface RowProps {
  backend: Backend;
  kind: BackendKind | undefined;
  onEdit: () => void;
}

function BackendRow({ backend, kind, onEdit }: RowProps) {
  const { id, name, settings, projects, open_to } = backend;
  const check = useQuery(checkQuery(id));
  const outcome = check.isFetching ? undefined : check.data;
  const count = plural(projects ?? 0, 'project');

  return (
    <>
      <RecordRow
        icon={Server}
        name={name}
        badges={
          <>
            {CLOSED[open_to] && <Badge>{CLOSED[open_to]}</Badge>}
            {outcome?.ok && <Badge tone="good">Works</Badge>}
          </>
        }
        detail={[kind?.title, settings?.host ?? settings?.url, count].filter(Boolean).join(' · ')}
      >
        <Button
          small
          icon={Stethoscope}
          busy={check.isFetching}
          onClick={() => void check.refetch()}
        >
          Check
        </Button>
        <Button small onClick={onEdit}>
          Edit
        </Button>
        <DeleteBackend backend={backend} isDown={check.data?.ok === false} />
      </RecordRow>
      {(outcome?.problem ?? check.error) && (
        <li className="backend-problem stack tight">
          <ErrorNotice error={check.error} />
          {outcome?.problem && <Notice tone="error">{outcome.problem}</Notice>}
          {settings?.authorized_key && (
            <>
              <p className="hint">
                The line for <code>~{settings.user}/.ssh/authorized_keys</code> on {settings.host}:
              </p>
              <CopyBox text={settings.authorized_key} label="Copy the authorized key" />
            </>
          )}
        </li>
      )}
    </>
  );
}
