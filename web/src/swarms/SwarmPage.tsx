import { useQuery } from '@tanstack/react-query';
import { Layers, Plus, Spline } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { plural } from '../lib/format';
import { Button } from '../ui/Button';
import { Found } from '../ui/Found';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Page } from '../ui/Page';
import { SwarmBadges } from './Badges';
import { Controls } from './Controls';
import { AddEdge, AddMember, ScaleGroup } from './dialogs';
import { Graph } from './Graph';
import { Messages, Overlay, Problems } from './Logs';
import { MemberDialog } from './MemberDialog';
import { Members } from './Members';
import { membersQuery, type Swarm, swarmQuery } from './queries';

const EDITS = [
  { label: 'Add a member', icon: Plus, Dialog: AddMember },
  { label: 'Add an edge', icon: Spline, Dialog: AddEdge },
  { label: 'Scale a group', icon: Layers, Dialog: ScaleGroup },
];

export default function SwarmPage({ id }: { id: string }) {
  const query = useQuery(swarmQuery(id));
  return (
    <Found noun="swarm" list="/swarms" query={query}>
      {(swarm) => <LiveSwarm swarm={swarm} />}
    </Found>
  );
}

function LiveSwarm({ swarm }: { swarm: Swarm }) {
  const { id, name, agents, topology } = swarm;
  const canWrite = useCanWrite();
  const { data: members, error } = useQuery(membersQuery(id));
  const [selected, select] = useState<string>();
  const member = members?.find((other) => other.name === selected);
  return (
    <Page
      title={name}
      back={{ href: '/swarms', label: 'Swarms' }}
      intro={
        <>
          <SwarmBadges swarm={swarm} /> {plural(agents.length, 'agent')} and{' '}
          {plural(topology.length, 'edge')}
        </>
      }
    >
      {swarm.reason && <Notice>{swarm.reason}</Notice>}
      {swarm.status === 'paused' && (
        <Notice>Work under way finishes. Other messages wait until it is resumed.</Notice>
      )}
      {swarm.rehearsal && (
        <Notice>A script answers in place of each model, at no cost. Objects run for real.</Notice>
      )}
      {canWrite && <Controls swarm={swarm} />}
      <ErrorNotice error={error} />
      <div className="stack tight">
        <Graph swarm={swarm} members={members ?? []} onSelect={select} />
        {canWrite && <Edits swarm={swarm} />}
      </div>
      <Messages swarm={swarm} />
      <Problems id={id} />
      {members && <Members members={members} onSelect={select} />}
      <Overlay id={id} />
      {member && <MemberDialog swarm={swarm} member={member} onClose={() => select(undefined)} />}
    </Page>
  );
}

function Edits({ swarm }: { swarm: Swarm }) {
  const [open, setOpen] = useState<(typeof EDITS)[number]>();
  return (
    <div className="row wrap">
      {EDITS.map((edit) => (
        <Button key={edit.label} small icon={edit.icon} onClick={() => setOpen(edit)}>
          {edit.label}
        </Button>
      ))}
      {open && <open.Dialog swarm={swarm} onClose={() => setOpen(undefined)} />}
    </div>
  );
}
