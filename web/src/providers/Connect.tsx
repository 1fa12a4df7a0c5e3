import './providers.css';
import { useQuery } from '@tanstack/react-query';
import { ChevronRight, FlaskConical, KeyRound } from 'lucide-react';
import { useState } from 'react';
import type { Preset } from '../api/types';
import { Button } from '../ui/Button';
import '../ui/choice.css';
import { Loaded } from '../ui/Loaded';
import { CODING_AGENTS, type CodingAgent } from './CodingAgentFields';
import { ProviderForm } from './ProviderForm';
import { presetsQuery } from './queries';

const GROUPS = [
  'Keys found on this server',
  'Just looking around',
  'Hosted services',
  'Your own server',
] as const;

/** Each with the kind of provider that it is usually given. */
const CODING_STARTS: [CodingAgent, string][] = [
  ['claude-code', 'anthropic'],
  ['codex', 'openai'],
  ['gemini-cli', 'google'],
  ['opencode', 'openai-compatible'],
  ['goose', 'openai-compatible'],
  ['claude-code', 'subscription'],
];

interface Choice {
  preset: Preset;
  codingAgent?: CodingAgent;
}

interface Props {
  submitLabel: string;
  withCodingAgents?: boolean;
  onSaved?: () => void;
}

const labelOf = ({ preset, codingAgent }: Choice) =>
  codingAgent && preset.format !== 'login' ? CODING_AGENTS[codingAgent] : preset.label;

function groupOf(preset: Preset): (typeof GROUPS)[number] | undefined {
  if (preset.format === 'login') return undefined;
  if (preset.format === 'scripted') return 'Just looking around';
  if (preset.env_key) return 'Keys found on this server';
  return preset.local || !preset.base_url ? 'Your own server' : 'Hosted services';
}

/** Adds a provider: first its kind, then what that kind needs. */
export function Connect({ submitLabel, withCodingAgents, onSaved }: Props) {
  const presets = useQuery(presetsQuery);
  const [choice, setChoice] = useState<Choice>();

  if (choice) {
    const { preset, codingAgent } = choice;
    return (
      <div className="stack">
        <div>
          <h2>{labelOf(choice)}</h2>
          <p className="soft">
            {codingAgent && preset.format !== 'login'
              ? 'It runs in the sandbox. Covey makes its calls to the model, so it never sees the key, and budgets hold.'
              : preset.hint}
          </p>
        </div>
        <ProviderForm
          {...choice}
          submitLabel={submitLabel}
          onSaved={onSaved}
          cancel={<Button onClick={() => setChoice(undefined)}>Back</Button>}
        />
      </div>
    );
  }
  return (
    <div className="stack">
      <Loaded query={presets}>
        {(all) =>
          GROUPS.map((group) => (
            <Group
              key={group}
              title={group}
              presets={all.filter((preset) => groupOf(preset) === group)}
              onPick={(preset) => setChoice({ preset })}
            />
          ))
        }
      </Loaded>
      {withCodingAgents && presets.data && (
        <CodingAgents presets={presets.data} onPick={setChoice} />
      )}
    </div>
  );
}

function CodingAgents({
  presets,
  onPick,
}: {
  presets: Preset[];
  onPick: (choice: Choice) => void;
}) {
  const choices = CODING_STARTS.flatMap(([codingAgent, kind]) =>
    presets.filter((preset) => preset.kind === kind).map((preset) => ({ preset, codingAgent })),
  );
  return (
    <section className="presets stack tight">
      <h2>Coding agents</h2>
      <div className="choices">
        {choices.map((choice) => (
          <button key={labelOf(choice)} className="choice" onClick={() => onPick(choice)}>
            <strong className="grow">{labelOf(choice)}</strong>
            <ChevronRight className="soft" />
          </button>
        ))}
      </div>
      <p className="hint">For one on another provider, choose that, and open More settings.</p>
    </section>
  );
}

function Group({
  title,
  presets,
  onPick,
}: {
  title: string;
  presets: Preset[];
  onPick: (preset: Preset) => void;
}) {
  if (presets.length === 0) return null;
  return (
    <section className="presets stack tight">
      <h2>{title}</h2>
      <div className="choices">
        {presets.map((preset) => {
          const scripted = preset.format === 'scripted';
          return (
            <button
              key={preset.kind}
              className={`choice ${scripted || preset.env_key ? 'whole' : ''}`}
              onClick={() => onPick(preset)}
            >
              {scripted && <FlaskConical />}
              {preset.env_key && <KeyRound />}
              <span className="grow">
                <strong>{preset.label}</strong>
                {scripted && (
                  <span className="hint">
                    Try Covey without a key. The replies are fixed, not a model’s.
                  </span>
                )}
                {preset.env_key && <span className="hint">Use the key in {preset.env_key}</span>}
              </span>
              <ChevronRight className="soft" />
            </button>
          );
        })}
      </div>
    </section>
  );
}
