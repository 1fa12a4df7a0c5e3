import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { AgentField } from '../agents/AgentField';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Agent, WaveSettings } from '../api/types';
import { DestinationField } from '../autonomy/DestinationField';
import { ProjectField } from '../autonomy/ProjectField';
import { WithAgents } from '../autonomy/WithAgents';
import { useFields } from '../lib/hooks';
import { UnpricedNotice } from '../providers/UnpricedNotice';
import { Choice } from '../ui/Choice';
import { CheckField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Page, Section } from '../ui/Page';
import { CapFields } from './CapFields';
import { type Brief, briefOf, GoalFields, ReportField } from './MissionFields';
import { templatesQuery } from './queries';
import { WaveFields } from './WaveFields';

const BLANK: Brief = {
  title: '',
  goal: '',
  criteria: '',
  check_command: '',
  report_seconds: null,
  budget: {},
};

export default function NewMission() {
  return (
    <Page title="New mission" back={{ href: '/missions', label: 'Missions' }}>
      <WithAgents>{(agents) => <NewMissionForm agents={agents} />}</WithAgents>
    </Page>
  );
}

/** The first of a template's [blanks] that is still there. */
function unfilled(template: Brief, brief: Brief): string | undefined {
  const textOf = ({ goal, criteria, check_command }: Brief) => goal + criteria + check_command;
  return textOf(template)
    .match(/\[.+?\]/g)
    ?.find((blank) => textOf(brief).includes(blank));
}

function NewMissionForm({ agents }: { agents: Agent[] }) {
  const [, navigate] = useLocation();
  const templates = useQuery(templatesQuery).data ?? [];
  const [template, setTemplate] = useState(BLANK);
  const { values: brief, change, bind } = useFields(BLANK);
  const rest = useFields({
    agent_id: agents[0]?.id ?? '',
    project_id: '',
    conversation_id: '',
    draft: false,
    inWaves: false,
  });
  const [waves, setWaves] = useState<WaveSettings>({ workers: 4, max_waves: 6 });
  const { agent_id, project_id, conversation_id, draft, inWaves } = rest.values;
  // A goal that is still the template's begins like every other made from it.
  const defaultTitle = (brief.goal === template.goal && template.title) || undefined;

  const create = useMutation({
    mutationFn: async () => {
      const blank = unfilled(template, brief);
      if (blank) throw new Error(`Replace ${blank} with your own words first.`);
      const body = {
        ...brief,
        title: brief.title.trim() || defaultTitle,
        agent_id,
        project_id: project_id || undefined,
        conversation_id: conversation_id || undefined,
        waves: inWaves ? waves : undefined,
        draft,
      };
      return unwrap(api.POST('/api/missions', { body }));
    },
    onSuccess: ({ id }) => {
      navigate(`/missions/${id}`);
      void refresh('missions');
    },
  });

  return (
    <Form action={create} submitLabel={draft ? 'Save draft' : 'Start mission'}>
      <fieldset className="choices" aria-label="Start from">
        {[BLANK, ...templates].map((choice) => (
          <Choice
            key={choice.title}
            group="template"
            checked={choice === template}
            onChange={() => {
              setTemplate(choice);
              change({ ...briefOf(choice), title: brief.title });
            }}
          >
            {choice.title || 'From scratch'}
          </Choice>
        ))}
      </fieldset>
      <Section
        title="The job"
        intro={unfilled(template, template) && 'Replace what stands in [brackets].'}
      >
        <GoalFields
          key={template.title}
          brief={brief}
          defaultTitle={defaultTitle}
          onChange={change}
        />
        <div className="columns">
          <AgentField
            agents={agents}
            hint="It gets a chat of its own."
            {...rest.bind('agent_id')}
          />
          <ProjectField {...rest.bind('project_id')} />
        </div>
      </Section>
      <Section title="Waves">
        <CheckField
          label="Run in waves"
          hint="The agent splits the goal into tasks, hands them to workers and audits each result."
          {...rest.bind('inWaves')}
        />
        {inWaves && <WaveFields value={waves} onValue={setWaves} />}
      </Section>
      <Section
        title="Caps"
        intro={`It stops at the first that it reaches. With all empty, it gets $20, 50 turns and ${inWaves ? '90 minutes' : '24 hours'}.`}
      >
        <CapFields key={template.title} {...bind('budget')} />
        {typeof brief.budget.usd === 'number' && (
          <UnpricedNotice agents={agents.filter(({ id }) => id === agent_id)} />
        )}
      </Section>
      <Section title="Reports">
        <div className="columns">
          <ReportField brief={brief} onChange={change} />
          <DestinationField label="Send reports to" {...rest.bind('conversation_id')} />
        </div>
      </Section>
      <CheckField
        label="Save as a draft"
        hint="Nothing runs until you start it."
        {...rest.bind('draft')}
      />
    </Form>
  );
}
