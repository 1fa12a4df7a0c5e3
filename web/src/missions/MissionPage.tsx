import './missions.css';
import { useQuery } from '@tanstack/react-query';
import { MessageSquare } from 'lucide-react';
import { useCanWrite } from '../account/me';
import { agentsQuery } from '../agents/queries';
import type { Mission } from '../api/types';
import { useDestinations } from '../autonomy/DestinationField';
import { every } from '../autonomy/duration';
import { capitalize, formatMoment } from '../lib/format';
import { useProjectName } from '../projects/queries';
import { MissingPrices } from '../providers/SetPrices';
import { LinkButton } from '../ui/Button';
import { Facts } from '../ui/Facts';
import { Found } from '../ui/Found';
import { Notice } from '../ui/Notice';
import { Page, Section } from '../ui/Page';
import { Prose } from '../ui/Prose';
import { StatusBadge } from '../ui/Status';
import { Burn } from './Burn';
import { Controls, MainButton } from './Controls';
import { Milestones, Reports } from './Log';
import { missionQuery } from './queries';
import { Waves } from './Waves';

const TONES: Partial<Record<Mission['status'], 'success' | 'error'>> = {
  completed: 'success',
  failed: 'error',
};

const LEADS: Partial<Record<Mission['status'], string>> = {
  running: 'Held up',
  completed: 'Why it counts as done',
};

export default function MissionPage({ id }: { id: string }) {
  const query = useQuery(missionQuery(id));
  const canWrite = useCanWrite();
  return (
    <Found noun="mission" list="/missions" query={query}>
      {(mission) => (
        <Page
          title={mission.title}
          back={{ href: '/missions', label: 'Missions' }}
          intro={
            <>
              <StatusBadge status={mission.status} /> since {formatMoment(mission.changed_at)}
            </>
          }
        >
          {mission.reason && (
            <Notice tone={TONES[mission.status]}>
              <strong>{LEADS[mission.status] ?? 'Why it stopped'}:</strong>{' '}
              <span className="milestone-text">
                <Prose text={mission.reason} />
              </span>
            </Notice>
          )}
          <div className="row wrap">
            {canWrite && <MainButton mission={mission} />}
            {canWrite && mission.reason && <MissingPrices error={mission.reason} />}
            <LinkButton small icon={MessageSquare} href={`/chats/${mission.chat_id}`}>
              Open its chat
            </LinkButton>
            {canWrite && <Controls mission={mission} />}
          </div>
          <Reports id={id} />
          {mission.waves && <Waves mission={mission} />}
          <Burn mission={mission} asOf={query.dataUpdatedAt} />

          <Milestones id={id} />
          <Job mission={mission} />
        </Page>
      )}
    </Found>
  );
}

function Job({ mission }: { mission: Mission }) {
  const { goal, criteria, check_command, report_seconds } = mission;
  const agent = useQuery(agentsQuery).data?.find(({ id }) => id === mission.agent_id);
  const destination = useDestinations()?.find(({ id }) => id === mission.conversation_id);
  const facts = {
    Goal: goal,
    'Success criteria': criteria,
    'Check command': check_command && <code>{check_command}</code>,
    Agent: agent?.name,
    Project: useProjectName(mission.project_id),
    Reports: report_seconds ? capitalize(every(report_seconds)) : 'Only at the end',
    'Also sent to': destination?.name,
  };
  return (
    <Section title="The job">
      <Facts of={facts} />
    </Section>
  );
}
