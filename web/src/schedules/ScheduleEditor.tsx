import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { browserZone, useMe } from '../account/me';
import { AgentField } from '../agents/AgentField';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { scheduleFields } from '../api/fields';
import type { Agent, Schedule } from '../api/types';
import { DestinationField } from '../autonomy/DestinationField';
import { ProjectField } from '../autonomy/ProjectField';
import { WithAgents } from '../autonomy/WithAgents';
import { ChatField } from '../chat/ChatField';
import { useFields } from '../lib/hooks';
import { LinkButton } from '../ui/Button';
import { Options, SelectField, TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Loaded } from '../ui/Loaded';
import { Disclosure, Page, Section } from '../ui/Page';
import { WorkflowField } from '../workflows/WorkflowField';
import { MISSED, OVERLAP } from './policies';
import { scheduleQuery } from './queries';
import { inputOf, newTiming, type Timing, timingOf } from './timing';
import { TimingFields } from './TimingFields';

/** Without an id, it makes one. */
export default function ScheduleEditor({ id }: { id: string }) {
  return id ? <EditSchedule id={id} /> : <NewSchedule />;
}

function NewSchedule() {
  return (
    <Page title="New schedule" back={{ href: '/schedules', label: 'Schedules' }}>
      <WithAgents>{(agents) => <ScheduleForm agents={agents} />}</WithAgents>
    </Page>
  );
}

function EditSchedule({ id }: { id: string }) {
  return (
    <Page title="Edit schedule" back={{ href: `/schedules/${id}`, label: 'The schedule' }}>
      <Loaded query={useQuery(scheduleQuery(id))}>
        {(schedule) => (
          <WithAgents>
            {(agents) => <ScheduleForm agents={agents} schedule={schedule} />}
          </WithAgents>
        )}
      </Loaded>
    </Page>
  );
}

/** An id that is empty stands for none. */
const valuesOf = (schedule: Schedule | undefined, agents: Agent[], zone: string) => ({
  prompt: schedule?.prompt ?? '',
  workflow_id: schedule?.workflow_id ?? '',
  name: schedule?.name ?? '',
  agent_id: (schedule ? schedule.agent_id : agents[0]?.id) ?? '',
  chat_id: schedule?.has_own_chat === false ? (schedule.chat_id ?? '') : '',
  project_id: schedule?.project_id ?? '',
  conversation_id: schedule?.conversation_id ?? '',
  missed: schedule?.missed ?? (scheduleFields.missed.default as Schedule['missed']),
  overlap: schedule?.overlap ?? (scheduleFields.overlap.default as Schedule['overlap']),
  timing: schedule ? timingOf(schedule) : newTiming(zone),
});

type Values = ReturnType<typeof valuesOf>;

function wholeTiming(timing: Timing) {
  const input = inputOf(timing);
  if (!input) throw new Error('Choose when it runs: at least one day, or an interval above 0.');
  return input;
}

function create({ timing, chat_id, agent_id, project_id, conversation_id, name, ...rest }: Values) {
  const body = {
    ...rest,
    ...wholeTiming(timing),
    ...(chat_id ? { chat_id } : { agent_id, project_id: project_id || null }),
    workflow_id: rest.workflow_id || null,
    name: name.trim() || undefined,
    conversation_id: conversation_id || null,
  };
  return unwrap(api.POST('/api/schedules', { body }));
}

function update(id: string, edited: Partial<Values>) {
  const { timing, project_id, conversation_id, name, ...rest } = edited;
  const when = timing && wholeTiming(timing);
  const body = {
    ...rest,
    ...when,
    ...(timing &&
      timing.repeat !== 'once' && {
        starts_at: timing.starts_at || null,
        ends_at: timing.ends_at || null,
      }),
    workflow_id: rest.workflow_id === '' ? null : rest.workflow_id,
    name: name?.trim() || undefined,
    project_id: project_id === '' ? null : project_id,
    conversation_id: conversation_id === '' ? null : conversation_id,
  };
  return unwrap(api.PATCH('/api/schedules/{id}', { ...byId(id), body }));
}

function ScheduleForm({ agents, schedule }: { agents: Agent[]; schedule?: Schedule }) {
  const [, navigate] = useLocation();
  const zone = useMe().time_zone ?? browserZone();
  const [initial] = useState(() => valuesOf(schedule, agents, zone));
  const { values, change, bind, edited } = useFields(initial);
  const save = useMutation({
    mutationFn: async () => (schedule ? update(schedule.id, edited()) : create(values)),
    onSuccess: async ({ id }) => {
      await refresh('schedules');
      navigate(`/schedules/${id}`);
    },
  });
  return (
    <Form
      action={save}
      submitLabel={schedule ? 'Save' : 'Create schedule'}
      buttons={schedule && <LinkButton href={`/schedules/${schedule.id}`}>Cancel</LinkButton>}
    >
      <Section title="What">
        {initial.chat_id === '' && (
          <WorkflowField
            value={values.workflow_id}
            onValue={(workflow_id) => change({ workflow_id, chat_id: '' })}
          />
        )}
        {values.workflow_id ? (
          <TextArea
            label="Input"
            hint="What the workflow is given each time."
            {...bind('prompt')}
          />
        ) : (
          <TextArea
            label="Prompt"
            required
            hint="What the agent is to do each time."
            {...bind('prompt')}
          />
        )}
        <div className="columns">
          <TextField
            label="Name"
            placeholder={values.workflow_id ? 'The workflow’s' : 'The start of the prompt'}
            {...bind('name')}
          />
          {initial.chat_id === '' && (
            <AgentField
              agents={agents}
              hint="It acts as you."
              value={values.agent_id}
              onValue={(agent_id) => change(schedule ? { agent_id } : { agent_id, chat_id: '' })}
            />
          )}
        </div>
      </Section>
      <Section title="When">
        <TimingFields {...bind('timing')} />
        <Disclosure summary="Missed and overlapping runs">
          <div className="columns">
            <SelectField label="If Covey was down" {...bind('missed')}>
              <Options of={MISSED} />
            </SelectField>
            <SelectField label="If the last run is still going" {...bind('overlap')}>
              <Options of={OVERLAP} />
            </SelectField>
          </div>
        </Disclosure>
      </Section>
      <Section title="Where">
        <div className="columns">
          {!schedule && !values.workflow_id && (
            <ChatField
              label="Chat"
              hint="In a chat of its own, each run starts afresh."
              agentId={values.agent_id}
              {...bind('chat_id')}
            />
          )}
          {values.chat_id === '' && <ProjectField {...bind('project_id')} />}
          <DestinationField label="Send results to" {...bind('conversation_id')} />
        </div>
      </Section>
    </Form>
  );
}
