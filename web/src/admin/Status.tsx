import './status.css';
import { useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import { capitalize } from '../lib/format';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Badge, Page, Section } from '../ui/Page';

/** A failure is the news here, so it is shown at once, and never hidden behind older data. */
const asItIs = { retry: false, staleTime: 0, gcTime: 0 };

export default function Status() {
  const health = useQuery({
    ...asItIs,
    queryKey: ['status', 'health'],
    queryFn: () => unwrap(api.GET('/api/health')),
  });
  const queues = useQuery({
    ...asItIs,
    queryKey: ['status', 'queues'],
    queryFn: () => unwrap(api.GET('/api/queues')),
  });
  return (
    <Page
      title="Status"
      intro="How this installation is doing."
      action={
        <Button
          icon={RefreshCw}
          busy={health.isFetching || queues.isFetching}
          onClick={() => void refresh('status')}
        >
          Check again
        </Button>
      }
    >
      <Section title="Health">
        {health.data?.warning && <Notice tone="error">{health.data.warning}</Notice>}
        {health.error ? (
          <ErrorNotice error={health.error} />
        ) : (
          <Loaded query={health}>
            {({ parts }) => (
              <ul className="parts">
                {parts.map(({ name, ready }) => (
                  <li key={name}>
                    {name}
                    <Badge tone={ready ? 'good' : 'bad'}>{ready ? 'Ready' : 'Down'}</Badge>
                  </li>
                ))}
              </ul>
            )}
          </Loaded>
        )}
      </Section>
      <Section
        title="Queues"
        intro="Overdue work should have been picked up by now. Covey hands it out again by itself."
      >
        {queues.error ? (
          <ErrorNotice error={queues.error} />
        ) : (
          <Loaded query={queues}>
            {({ items }) => (
              <table className="queues">
                <thead>
                  <tr>
                    <th>Queue</th>
                    <th>Queued</th>
                    <th>Running</th>
                    <th>Overdue</th>
                  </tr>
                </thead>
                <tbody>
                  {items.map(({ name, queued, running, overdue }) => (
                    <tr key={name}>
                      <td>{capitalize(name)}</td>
                      <td>{queued}</td>
                      <td>{running}</td>
                      <td>{overdue > 0 ? <Badge tone="bad">{overdue}</Badge> : 0}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
          </Loaded>
        )}
      </Section>
    </Page>
  );
}
