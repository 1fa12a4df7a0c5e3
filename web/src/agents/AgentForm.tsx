import { useMutation, useQuery } from '@tanstack/react-query';
import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import { agentFields } from '../api/fields';
import type { Agent, Provider, Starter } from '../api/types';
import { capitalize } from '../lib/format';
import { useFields } from '../lib/hooks';
import { Button, IconButton, LinkButton } from '../ui/Button';
import { CheckField, NumberField, SelectField, TextArea, TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Disclosure } from '../ui/Page';
import { LeadField } from './LeadField';
import { isSameModel, type ModelChoice, modelChoices, ModelField } from './ModelField';
import { startersQuery } from './queries';
import { mergePolicies, ToolPolicies } from './ToolPolicies';

interface Props {
  /** The agent to change; absent when creating one. */
  agent?: Agent;
  initialModel: ModelChoice;
  providers: Provider[];
}

export function AgentForm({ agent, initialModel, providers }: Props) {
  const [, navigate] = useLocation();
  const [firstTools] = useState(agent?.tools ?? {});
  const { values, change, bind, edited } = useFields({
    name: agent?.name ?? '',
    description: agent?.description ?? '',
    personality: agent?.personality ?? '',
    instructions: agent?.instructions ?? '',
    provider_id: initialModel.provider_id,
    model: initialModel.model,
    fallbacks: agent?.fallbacks ?? [],
    reasoning: agent?.reasoning ?? (agentFields.reasoning.default as Agent['reasoning']),
    max_output_tokens: agent?.max_output_tokens ?? null,
    tools: firstTools,
    network: agent?.network ?? agentFields.network.default,
    max_steps: agent?.max_steps ?? agentFields.max_steps.default,
    max_seconds: agent?.max_seconds ?? agentFields.max_seconds.default,
    max_workers: agent?.max_workers ?? agentFields.max_workers.default,
    reports_to: agent?.reports_to ?? null,
  });
  const save = useMutation({
    mutationFn: async () => {
      const body = edited();
      // A model's name means something only with its provider.
      if (body.model ?? body.provider_id)
        Object.assign(body, { provider_id: values.provider_id, model: values.model });
      if (agent && body.tools) {
        const latest = await unwrap(api.GET('/api/agents/{id}', byId(agent.id)));
        body.tools = mergePolicies(firstTools, body.tools, latest.tools);
      }
      await unwrap(
        agent
          ? api.PATCH('/api/agents/{id}', { ...byId(agent.id), body })
          : api.POST('/api/agents', { body: values }),
      );
      await Promise.all([refresh('agents'), refresh('chat')]);
    },
    onSuccess: () => navigate('/agents'),
  });

  return (
    <div className="card">
      <Form
        action={save}
        submitLabel={agent ? 'Save' : 'Create agent'}
        buttons={<LinkButton href="/agents">Cancel</LinkButton>}
      >
        {!agent && (
          <Starters
            onPick={({ name, description, personality, instructions }) =>
              change({ name, description, personality, instructions })
            }
          />
        )}
        <div className="columns">
          <TextField label="Name" required {...bind('name')} />
          <ModelField label="Model" providers={providers} value={values} onValue={change} />
        </div>
        <TextField
          label="Description"
          hint="One line that helps people choose this agent."
          {...bind('description')}
        />
        <TextArea label="Personality" hint="How it speaks and behaves." {...bind('personality')} />
        <TextArea
          label="Instructions"
          hint="Its job, and what it should always know or do."
          {...bind('instructions')}
        />
        <LeadField agentId={agent?.id} {...bind('reports_to')} />
        <CheckField
          label="Let its commands use the internet"
          hint="For git clone, npm install and the like. Commands then ask first, unless you allow them under Tools."
          {...bind('network')}
        />
        <Disclosure summary="Tools">
          <ToolPolicies
            network={values.network}
            hasCodingAgent={providers.some(
              ({ id, coding_agent }) =>
                coding_agent &&
                [values, ...values.fallbacks].some(({ provider_id }) => provider_id === id),
            )}
            {...bind('tools')}
          />
        </Disclosure>
        <Disclosure summary="Expert settings">
          <Fallbacks providers={providers} main={values} {...bind('fallbacks')} />
          <div className="columns">
            <SelectField
              label="Reasoning"
              hint="More is slower and costs more. Not every model has it."
              {...bind('reasoning')}
            >
              {agentFields.reasoning.enum.map((level) => (
                <option key={level} value={level}>
                  {capitalize(level)}
                </option>
              ))}
            </SelectField>
            <NumberField
              label="Longest reply"
              hint="In tokens."
              placeholder="The model’s own limit"
              min={1}
              {...bind('max_output_tokens')}
            />
          </div>
          <div className="columns">
            <Limit
              label="Most steps"
              hint="Model calls for one message."
              range={agentFields.max_steps}
              {...bind('max_steps')}
            />
            <Limit
              label="Longest run"
              hint="Seconds of work for one message. Waiting does not count."
              range={agentFields.max_seconds}
              {...bind('max_seconds')}
            />
          </div>
          <Limit
            label="Workers at once"
            hint="Of those that it sends from one chat. The rest wait their turn."
            range={agentFields.max_workers}
            {...bind('max_workers')}
          />
        </Disclosure>
      </Form>
    </div>
  );
}

interface LimitProps {
  label: string;
  hint: string;
  range: { minimum: number; maximum: number };
  value: number;
  onValue: (value: number) => void;
}

/** While the field is empty its value is 0, which the form does not submit. */
function Limit({ range, value, onValue, ...rest }: LimitProps) {
  return (
    <NumberField
      required
      min={range.minimum}
      max={range.maximum}
      value={value || null}
      onValue={(limit) => onValue(limit ?? 0)}
      {...rest}
    />
  );
}

function Starters({ onPick }: { onPick: (starter: Starter) => void }) {
  const starters = useQuery(startersQuery).data ?? [];
  return (
    <div className="row wrap">
      <span className="hint">Start from</span>
      {starters.map((starter) => (
        <Button key={starter.key} small onClick={() => onPick(starter)}>
          {starter.name}
        </Button>
      ))}
    </div>
  );
}

interface FallbacksProps {
  providers: Provider[];
  main: ModelChoice;
  value: ModelChoice[];
  onValue: (value: ModelChoice[]) => void;
}

function Fallbacks({ providers, main, value: fallbacks, onValue }: FallbacksProps) {
  const unused = modelChoices(providers).find(
    (choice) => ![main, ...fallbacks].some((used) => isSameModel(used, choice)),
  );
  return (
    <div className="stack tight">
      {fallbacks.map((fallback, place) => (
        <div key={place} className="row bottom">
          <ModelField
            label={`Fallback ${place + 1}`}
            providers={providers}
            value={fallback}
            onValue={(choice) => onValue(fallbacks.with(place, choice))}
          />
          <IconButton
            label={`Remove fallback ${place + 1}`}
            icon={X}
            onClick={() => onValue(fallbacks.toSpliced(place, 1))}
          />
        </div>
      ))}
      <div className="row wrap">
        <Button
          small
          icon={Plus}
          disabled={!unused || fallbacks.length >= agentFields.fallbacks.maxItems}
          onClick={() => unused && onValue([...fallbacks, unused])}
        >
          Add fallback model
        </Button>
        <span className="hint">
          {unused
            ? 'Tried in order when the one before fails.'
            : 'Add another model under Providers to fall back on.'}
        </span>
      </div>
    </div>
  );
}
