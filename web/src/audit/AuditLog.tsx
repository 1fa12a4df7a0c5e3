import './audit.css';
import { useInfiniteQuery } from '@tanstack/react-query';
import { browserZone, useMe } from '../account/me';
import { api, paged, unwrap } from '../api/client';
import { DownloadButton } from '../ui/DownloadButton';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { Entry } from './Entry';
import { Filters, useFilters } from './Filters';

const TEAM = {
  title: 'Audit log',
  intro: 'Who did what, and what their agents did for them. It holds nothing that anyone wrote.',
};
const OWN = {
  title: 'Your activity',
  intro: 'What you did, and what agents did for you. Admins see these entries too.',
  back: { href: '/settings', label: 'Settings' },
};

export default function AuditLog() {
  return <Entries />;
}

/** The team's entries, or only one's `own`. */
export function Entries({ own }: { own?: boolean }) {
  const me = useMe();
  const query = {
    ...useFilters(),
    ...(own && { user_id: me.id }),
    time_zone: browserZone(),
  };
  const entries = useInfiniteQuery({
    queryKey: ['audit', query],
    gcTime: 0,
    ...paged((cursor) => api.GET('/api/audit', { params: { query: { ...query, cursor } } })),
  });
  const fetchCsv = () =>
    unwrap(api.GET('/api/audit/export', { params: { query }, parseAs: 'blob' }));

  return (
    <Page
      {...(own ? OWN : TEAM)}
      action={
        <DownloadButton fileName="covey-audit.csv" fetchFile={fetchCsv}>
          Export CSV
        </DownloadButton>
      }
    >
      <Filters byPerson={!own} />
      <Loaded query={entries}>
        {({ pages }) => {
          const all = pages.flatMap(({ items }) => items);
          if (all.length === 0)
            return <Empty title="No entries" intro="Nothing in the log fits these filters." />;
          return (
            <>
              <ol className="records">
                {all.map((entry) => (
                  <Entry key={entry.id} entry={entry} />
                ))}
              </ol>
              <MoreButton query={entries}>Show earlier entries</MoreButton>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
