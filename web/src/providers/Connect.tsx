import './providers.css';
import { useQuery } from '@tanstack/react-query';
import { ChevronRight, FlaskConical, KeyRound } from 'lucide-react';
import { useState } from 'react';
import type { Preset } from '../api/types';
import { Button } from '../ui/Button';
import '../ui/choice.css';
import { Loaded } from '../ui/Loaded';
import { ProviderForm } from './ProviderForm';
import { presetsQuery } from './queries';

const GROUPS = [
  'Keys found on this server',
  'Just looking around',
  'Hosted services',
  'Your own server',
] as const;

function groupOf(preset: Preset): (typeof GROUPS)[number] {
  if (preset.format === 'scripted') return 'Just looking around';
  if (preset.env_key) return 'Keys found on this server';
  return preset.local || !preset.base_url ? 'Your own server' : 'Hosted services';
}

/** Adds a provider: first its kind, then what that kind needs. */
export function Connect({ submitLabel, onSaved }: { submitLabel: string; onSaved?: () => void }) {
  const presets = useQuery(presetsQuery);
  const [preset, setPreset] = useState<Preset>();

  if (preset) {
    return (
      <div className="stack">
        <div>
          <h2>{preset.label}</h2>
          <p className="soft">{preset.hint}</p>
        </div>
        <ProviderForm
          preset={preset}
          submitLabel={submitLabel}
          onSaved={onSaved}
          cancel={<Button onClick={() => setPreset(undefined)}>Back</Button>}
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
              onPick={setPreset}
            />
          ))
        }
      </Loaded>
    </div>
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
