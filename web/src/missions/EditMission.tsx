import { useMutation, useQuery } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import type { Mission } from '../api/types';
import { useFields } from '../lib/hooks';
import { LinkButton } from '../ui/Button';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Page, Section } from '../ui/Page';
import { CapFields } from './CapFields';
import { briefOf, GoalFields, ReportField } from './MissionFields';
import { missionQuery, updateMission } from './queries';
import { WaveFields } from './WaveFields';

export default function EditMission({ id }: { id: string }) {
  return (
    <Page title="Edit mission" back={{ href: `/missions/${id}`, label: 'The mission' }}>
      <Loaded query={useQuery(missionQuery(id))}>
        {(mission) => <EditMissionForm mission={mission} />}
      </Loaded>
    </Page>
  );
}

function EditMissionForm({ mission }: { mission: Mission }) {
  const [, navigate] = useLocation();
  const {
    values: brief,
    change,
    bind,
    edited,
  } = useFields({ ...briefOf(mission), waves: mission.waves ?? undefined });
  const path = `/missions/${mission.id}`;
  const save = useMutation({
    mutationFn: () =>
      updateMission(mission.id, { ...edited(), title: edited().title?.trim() || undefined }),
    onSuccess: () => navigate(path),
  });
  return (
    <Form action={save} submitLabel="Save" buttons={<LinkButton href={path}>Cancel</LinkButton>}>
      <Section title="The job">
        <GoalFields brief={brief} onChange={change} />
        <ReportField brief={brief} onChange={change} />
      </Section>
      {brief.waves && (
        <Section title="Waves">
          <WaveFields value={brief.waves} onValue={(waves) => change({ waves })} />
        </Section>
      )}
      <Section title="Caps" intro="It stops at the first that it reaches, and must keep one.">
        <CapFields used={mission.used} {...bind('budget')} />
      </Section>
    </Form>
  );
}
