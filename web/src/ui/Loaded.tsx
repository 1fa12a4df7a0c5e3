import type { ReactNode } from 'react';
import { Button } from './Button';
import { ErrorNotice } from './Notice';

export function Loading() {
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}

interface Props<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** Renders a query's data once it is there, or why it is not. */
export function Loaded<Data>({ query, children }: Props<Data>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <div className="load-error">
      <ErrorNotice
        error={query.error}
        action={
          <Button small onClick={() => query.refetch()}>
            Try again
          </Button>
        }
      />
    </div>
  );
}
