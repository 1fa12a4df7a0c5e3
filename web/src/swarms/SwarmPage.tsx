import { useQuery } from '@tanstack/react-query';
import { Layers, Plus, Spline } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { hasStatus } from '../api/error';
import { plural } from '../lib/format';
import { Button, LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Empty, Page } from '../ui/Page';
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

export function SwarmPage({ id }: { id: string }) {
  const query = useQuery(swarmQuery(id));
  if (hasStatus(query.error, 404)) {
    return (
      <Empty
        as="h1"
        title="No such swarm"
        intro="It was deleted, or it is someone else’s."
        action={<LinkButton href="/swarms">See your swarms</LinkButton>}
      />
    );
  }
  return <Loaded query={query}>{(swarm) => <LiveSwarm swarm={swarm} />}</Loaded>;
}

function LiveSwarm({ swarm }: { swarm: Swarm }) {
  const { id, name, agents, topology } = swarm;
  const canWrite = useCanWrite();
  const { data: members = [], error } = useQuery(membersQuery(id));
  const [selected, select] = useState<string>();
  const member = members.find((other) => other.name === selected);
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
      {swarm.status === 'paused' && (
        <Notice>Work under way finishes. Other messages wait until it is resumed.</Notice>
      )}
      {swarm.rehearsal && (
        <Notice>A script answers in place of each model, at no cost. Objects run for real.</Notice>
      )}
      {canWrite && <Controls swarm={swarm} />}
      <ErrorNotice error={error} />
      <div className="stack tight">
        <Graph swarm={swarm} members={members} onSelect={select} />
        {canWrite && <Edits swarm={swarm} />}
      </div>
      <Messages swarm={swarm} />
      <Problems id={id} />
      <Members members={members} onSelect={select} />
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
