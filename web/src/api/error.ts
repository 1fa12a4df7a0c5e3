import { withLabel } from './labels';

/** A failed request. The message is fit to show; status 0 means that no answer came. */
export class ApiError extends Error {
  readonly at = performance.now();
  /** Names a refusal that the app treats in a way of its own. */
  readonly type: unknown;

  constructor(
    readonly status: number,
    problem?: unknown,
  ) {
    super(describe(status, problem));
    this.type = problem instanceof Object && 'type' in problem ? problem.type : undefined;
  }
}

function describe(status: number, problem: unknown): string {
  if (typeof problem === 'object' && problem !== null && 'detail' in problem) {
    return status === 422 ? withLabel(String(problem.detail)) : String(problem.detail);
  }
  return status === 0
    ? 'Covey could not be reached. Check your connection and try again.'
    : `Covey answered with error ${status}. Try again in a moment.`;
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return (
    !(error instanceof ApiError) ||
    error.status === 0 ||
    error.status === 429 ||
    error.status >= 500
  );
}
