import './usage.css';
import { keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { browserZone, useMe } from '../account/me';
import { api, unwrap } from '../api/client';
import type { Output, UsageTotal } from '../api/types';
import { capitalize, plural } from '../lib/format';
import { DownloadButton } from '../ui/DownloadButton';
import { SelectField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Empty, Page, Section } from '../ui/Page';
import { DayChart, RankChart, UsageTable } from './Charts';
import { lastDays } from './days';
import { inWords, MEASURES } from './measures';
import { StopButton } from './StopButton';

type Grouping = Output<'usage_show'>['by'];
type View = keyof typeof MEASURES | 'tables';

const LENGTHS = [7, 30, 90];
const NOUNS = { day: 'day', user: 'person', agent: 'agent', model: 'model', project: 'project' };

const periodOf = (days: string[]) => ({
  from: days[0] ?? '',
  to: days.at(-1) ?? '',
  time_zone: browserZone(),
});

/** The answer keeps its days, because it stays on screen while another period loads. */
const usageQuery = (by: Grouping, days: string[]) =>
  queryOptions({
    queryKey: ['usage', by, periodOf(days)],
    queryFn: async () => ({
      days,
      ...(await unwrap(api.GET('/api/usage', { params: { query: { by, ...periodOf(days) } } }))),
    }),
    placeholderData: keepPreviousData,
  });

const fetchCsv = (days: string[]) =>
  unwrap(api.GET('/api/ledger/export', { params: { query: periodOf(days) }, parseAs: 'blob' }));

export default function Usage() {
  const isAdmin = useMe().role === 'admin';
  const [length, setLength] = useState('30');
  const [picked, setPicked] = useState<View>();
  const days = lastDays(Number(length));
  const usage = useQuery(usageQuery('day', days));
  // With only free models, a chart of cost would be blank.
  const view = picked ?? (usage.data?.total.usd === 0 ? 'tokens' : 'usd');
  const groupings = (Object.keys(NOUNS) as Grouping[]).filter((by) => isAdmin || by !== 'user');

  return (
    <Page
      title="Usage"
      intro={`What ${isAdmin ? 'the team’s' : 'your'} model calls have cost.`}
      action={<StopButton />}
    >
      <div className="usage-controls row bottom wrap">
        <SelectField label="Period" value={length} onValue={setLength}>
          {LENGTHS.map((count) => (
            <option key={count} value={count}>
              Last {count} days
            </option>
          ))}
        </SelectField>
        <SelectField label="Show" value={view} onValue={setPicked}>
          {Object.entries(MEASURES).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
          <option value="tables">Tables</option>
        </SelectField>
        <DownloadButton fileName="covey-usage.csv" fetchFile={() => fetchCsv(days)}>
          Every call as CSV
        </DownloadButton>
      </div>
      <Loaded query={usage}>
        {({ total }) =>
          total.calls === 0 ? (
            <Empty
              title="No model calls in this period"
              intro="Once an agent replies, its cost is charted here."
            />
          ) : (
            <>
              <Totals total={total} />
              {groupings.map((by) => (
                <Breakdown key={by} by={by} days={days} view={view} />
              ))}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Totals({ total }: { total: UsageTotal }) {
  return (
    <>
      <dl className="totals card">
        {Object.values(MEASURES).map((measure) => (
          <div key={measure.label}>
            <dt className="hint">{measure.label}</dt>
            <dd>{inWords(measure, total)}</dd>
          </div>
        ))}
      </dl>
      {total.unpriced_calls > 0 && (
        <Notice>
          The cost leaves out {plural(total.unpriced_calls, 'call')} to models with no known price.
          Enter prices under Providers to count later ones.
        </Notice>
      )}
      {total.estimated_calls > 0 && (
        <p className="hint">
          For {plural(total.estimated_calls, 'call')} the provider gave no count, so the tokens are
          an estimate.
        </p>
      )}
    </>
  );
}

function Breakdown({ by, days, view }: { by: Grouping; days: string[]; view: View }) {
  return (
    <Section title={`By ${NOUNS[by]}`}>
      <Loaded query={useQuery(usageQuery(by, days))}>
        {({ groups, days }) => {
          if (view === 'tables') return <UsageTable noun={capitalize(NOUNS[by])} groups={groups} />;
          const chart = { groups, measure: MEASURES[view] };
          return by === 'day' ? <DayChart {...chart} days={days} /> : <RankChart {...chart} />;
        }}
      </Loaded>
    </Section>
  );
}
