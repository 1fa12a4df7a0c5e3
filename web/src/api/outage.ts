// Tells an error that an outage caused from one whose outage is over.
import { Store, useStore } from '../lib/store';
import { ApiError } from './error';

/** When an event stream last connected, as `performance.now()`. */
export const connectedAt = new Store(0);

export function useIsOver(error: Error | null | undefined): boolean {
  const since = useStore(connectedAt);
  return error instanceof ApiError && [0, 503].includes(error.status) && error.at < since;
}
