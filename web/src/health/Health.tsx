import './health.css';
import { useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import { api, unwrap } from '../api/client';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { ErrorNotice } from '../ui/Notice';
import { Page } from '../ui/Page';
import { Checks, StuckWork, Verdict } from './Findings';
import { Copies, Disks, Queues } from './Tables';

const REFRESH_MS = 15_000;

export default function Health() {
  // A failure is the news here, so it is shown at once, and never hidden behind older data.
  const report = useQuery({
    queryKey: ['health'],
    queryFn: () => unwrap(api.GET('/api/health/report')),
    retry: false,
    staleTime: 0,
    gcTime: 0,
    refetchInterval: REFRESH_MS,
  });
  return (
    <Page
      title="Health"
      intro="How this installation is doing."
      action={
        <Button icon={RefreshCw} busy={report.isFetching} onClick={() => void report.refetch()}>
          Check again
        </Button>
      }
    >
      {report.error ? (
        <>
          <ErrorNotice error={report.error} />
          <p className="soft">
            On the server, <code>covey doctor</code> makes these checks even when Covey is down.
          </p>
        </>
      ) : (
        <Loaded query={report}>
          {(found) => (
            <>
              <Verdict report={found} />
              {found.stuck.length > 0 && <StuckWork stuck={found.stuck} />}
              <Checks findings={found.findings} />
              <Copies copies={found.copies} />
              <Queues queues={found.queues} />
              <Disks disks={found.disks} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
