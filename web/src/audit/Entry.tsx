import { ChevronRight } from 'lucide-react';
import { Fragment } from 'react';
import { Link } from 'wouter';
import type { AuditEntry } from '../api/types';
import { formatMoment } from '../lib/format';
import { useName } from '../sharing/people';
import { Badge } from '../ui/Page';
import { describeDeed } from './deeds';

const toText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

export function Entry({ entry }: { entry: AuditEntry }) {
  const { user_id } = entry.details;
  const unnamed = entry.action === 'retention apply' ? 'Covey' : 'The server’s operator';
  const recipient = useName(typeof user_id === 'string' ? user_id : undefined);
  const facts = Object.entries({
    Action: entry.action,
    Time: entry.created_at,
    'IP address': entry.address,
    Agent: entry.agent_name ?? entry.agent_id,
    Run: entry.run_id,
  }).filter(([, value]) => value !== null);
  return (
    <li>
      <details className="entry">
        <summary>
          <ChevronRight />
          <span>
            <strong>{entry.user_name ?? unnamed}</strong> {describeDeed(entry, recipient)}{' '}
            {entry.by_agent && <Badge tone="warm">By {entry.agent_name ?? 'an agent'}</Badge>}{' '}
            {entry.outcome === 'refused' && <Badge tone="bad">Refused</Badge>}
          </span>
          <time className="hint" dateTime={entry.created_at}>
            {formatMoment(entry.created_at)}
          </time>
        </summary>
        <dl>
          {[...facts, ...Object.entries(entry.details)].map(([name, value]) => (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{toText(value)}</dd>
            </Fragment>
          ))}
          {entry.subject_id && (
            <>
              <dt>Record</dt>
              <dd>
                <Link href={`?subject_id=${entry.subject_id}`}>
                  All entries about {entry.subject_name ?? entry.subject_id}
                </Link>
              </dd>
            </>
          )}
        </dl>
      </details>
    </li>
  );
}
