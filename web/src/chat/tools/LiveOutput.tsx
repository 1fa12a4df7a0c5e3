import { skipToken, useQuery } from '@tanstack/react-query';
import { api, byId, unwrap } from '../../api/client';
import { asOnTerminal } from './output';

const REFRESH_MS = 1000;

export interface Watch {
  /** What was read is kept under this while the call is folded. */
  key: string;
  /** Given while the command runs. */
  runId?: string;
}

/** What a command has written so far, or had when it was stopped. */
export function LiveOutput({ watch: { key, runId } }: { watch: Watch }) {
  const { data } = useQuery<string>({
    queryKey: ['output', key],
    queryFn: runId
      ? async ({ client, queryKey }) => {
          const { text } = await unwrap(api.GET('/api/runs/{id}/output', byId(runId)));
          // It is empty again from the moment that the command ends.
          return text || (client.getQueryData<string>(queryKey) ?? '');
        }
      : skipToken,
    enabled: runId !== undefined,
    refetchInterval: REFRESH_MS,
    staleTime: 0,
  });
  if (!data) return runId && <p className="hint">No output yet</p>;
  return (
    <div>
      <span className="hint">{runId ? 'Output so far' : 'Output before it stopped'}</span>
      <pre className="output live" tabIndex={0}>
        <span>{asOnTerminal(data)}</span>
      </pre>
    </div>
  );
}
