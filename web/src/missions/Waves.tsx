import './missions.css';
import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import type { Mission, Wave } from '../api/types';
import { Loaded } from '../ui/Loaded';
import { Badge, Section } from '../ui/Page';
import { STATUSES } from '../ui/Status';
import { wavesQuery } from './queries';

/** Of waves, and of their tasks. */
const STATES = {
  working: STATUSES.running,
  auditing: { name: 'Being audited', tone: '' },
  reported: { name: 'Awaits the audit', tone: '' },
  stopped: { name: 'Stopped', tone: 'warm' },
  green: { name: 'All accepted', tone: 'good' },
  accepted: { name: 'Accepted', tone: 'good' },
  partial: { name: 'Partly accepted', tone: 'warm' },
  rejected: { name: 'Rejected', tone: 'bad' },
  failed: STATUSES.failed,
} as const;

function StateBadge({ state }: { state: keyof typeof STATES }) {
  return <Badge tone={STATES[state].tone}>{STATES[state].name}</Badge>;
}

function WaveTasks({ wave }: { wave: Wave }) {
  const name = `Wave ${String(wave.number)}`;
  return (
    <div className="wave">
      <h3 className="row wrap">
        {name}
        {wave.recovery && <Badge>Recovery</Badge>}
        <StateBadge state={wave.result} />
      </h3>
      <ul aria-label={name}>
        {wave.tasks.map(({ number, title, worker, outcome, note, chat_id }) => (
          <li key={number}>
            <div className="row wrap">
              <span className="grow">
                {chat_id ? <Link href={`/chats/${chat_id}`}>{title}</Link> : title}{' '}
                <span className="hint">by {worker}</span>
              </span>
              <StateBadge state={outcome} />
            </div>
            {note && <p className="hint milestone-text">{note}</p>}
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Waves({ mission }: { mission: Mission }) {
  return (
    <Section title="Waves">
      <Loaded query={useQuery(wavesQuery(mission.id))}>
        {({ waves, plan }) => {
          const waiting = plan.filter(({ status }) => status === 'pending' || status === 'failed');
          return (
            <>
              <p className="hint">
                {plan.length === 0
                  ? 'Its agent has not made a plan yet.'
                  : `Waves so far: ${String(waves.length)} of at most ${String(mission.waves?.max_waves)}.`}{' '}
                {waves.length > 0 && (
                  <Link href={`/tasks?board=${mission.id}`}>Open its board</Link>
                )}
              </p>
              {waves.map((wave) => (
                <WaveTasks key={wave.number} wave={wave} />
              ))}
              {waiting.length > 0 && (
                <div className="wave">
                  <h3>Still to go out</h3>
                  <ul>
                    {waiting.map(({ number, title, done_when }) => (
                      <li key={number}>
                        {title}
                        <p className="hint">Done when: {done_when}</p>
                      </li>
                    ))}
                  </ul>
                </div>
              )}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
