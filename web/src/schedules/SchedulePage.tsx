import { useMutation, useQuery } from '@tanstack/react-query';
import { MessageSquare, Pause, Pencil, Play, Workflow, Zap } from 'lucide-react';
import { useLocation } from 'wouter';
import { useCanWrite } from '../account/me';
import { agentsQuery } from '../agents/queries';
import { forget, refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Schedule } from '../api/types';
import { useDestinations } from '../autonomy/DestinationField';
import { useProjectName } from '../projects/queries';
import { Button, LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Facts } from '../ui/Facts';
import { Found } from '../ui/Found';
import { Notice, toastError } from '../ui/Notice';
import { Page, Section } from '../ui/Page';
import { Badges } from './Badges';
import { Firings } from './Firings';
import { History } from './History';
import { MISSED, OVERLAP } from './policies';
import { scheduleQuery, upcomingQuery } from './queries';

export default function SchedulePage({ id }: { id: string }) {
  const query = useQuery(scheduleQuery(id));
  const canWrite = useCanWrite();
  return (
    <Found noun="schedule" list="/schedules" query={query}>
      {(schedule) => (
        <Page
          title={schedule.name}
          back={{ href: '/schedules', label: 'Schedules' }}
          intro={
            <>
              <Badges schedule={schedule} /> {schedule.description}
            </>
          }
        >
          {schedule.problem && <Notice tone="error">{schedule.problem}</Notice>}
          <div className="row wrap">
            {canWrite && <Controls schedule={schedule} />}
            {schedule.workflow_id && (
              <LinkButton small icon={Workflow} href={`/workflows/${schedule.workflow_id}`}>
                Open its workflow
              </LinkButton>
            )}
            {schedule.chat_id && (
              <LinkButton small icon={MessageSquare} href={`/chats/${schedule.chat_id}`}>
                Open its chat
              </LinkButton>
            )}
          </div>
          <Job schedule={schedule} />
          <History schedule={schedule} />
        </Page>
      )}
    </Found>
  );
}

function Controls({ schedule: { id, name, status } }: { schedule: Schedule }) {
  const [, navigate] = useLocation();
  const isPaused = status === 'paused';
  const after = { onSuccess: () => refresh('schedules'), onError: toastError };
  const run = useMutation({
    mutationFn: () => unwrap(api.POST('/api/schedules/{id}/run', byId(id))),
    ...after,
  });
  const toggle = useMutation({
    mutationFn: () =>
      unwrap(api.POST(`/api/schedules/{id}/${isPaused ? 'resume' : 'pause'}`, byId(id))),
    ...after,
  });

  async function remove() {
    await unwrap(api.DELETE('/api/schedules/{id}', byId(id)));
    navigate('/schedules');
    await forget('schedules', id);
  }

  return (
    <>
      <Button small icon={Zap} busy={run.isPending} onClick={() => run.mutate()}>
        Run now
      </Button>
      {status !== 'completed' && (
        <Button
          small
          icon={isPaused ? Play : Pause}
          busy={toggle.isPending}
          onClick={() => toggle.mutate()}
        >
          {isPaused ? 'Resume' : 'Pause'}
        </Button>
      )}
      <LinkButton small icon={Pencil} href={`/schedules/${id}/edit`}>
        Edit
      </LinkButton>
      <DeleteButton name={name} onDelete={remove}>
        It no longer runs, and its history is gone for good. Its chat stays.
      </DeleteButton>
    </>
  );
}

function Job({ schedule }: { schedule: Schedule }) {
  const isActive = schedule.status === 'active';
  const upcoming = useQuery({ ...upcomingQuery(schedule.id), enabled: isActive }).data;
  const agent = useQuery(agentsQuery).data?.find(({ id }) => id === schedule.agent_id);
  const project = useProjectName(schedule.project_id);
  const destination = useDestinations()?.find(({ id }) => id === schedule.conversation_id);
  return (
    <Section title="What and when">
      <Facts of={{ [schedule.workflow_id ? 'Input' : 'Prompt']: schedule.prompt }} />
      <div className="columns">
        <Facts
          of={{
            Agent: agent?.name,
            Project: project,
            'Also sent to': destination?.name,
            'If Covey was down': MISSED[schedule.missed],
            'If the last run is still going': !schedule.at && OVERLAP[schedule.overlap],
          }}
        />
        {isActive && upcoming && <Facts of={{ 'Next runs': <Firings {...upcoming} /> }} />}
      </div>
    </Section>
  );
}
