import type { ComponentProps } from 'react';
import { hasStatus } from '../api/error';
import { LinkButton } from './Button';
import { Loaded } from './Loaded';
import { Empty } from './Page';

interface Sought {
  noun: string;
  /** The page that lists such records, whose path ends in their plural. */
  list: string;
  whyNot?: string;
}

export function Missing({ noun, list, whyNot }: Sought) {
  return (
    <Empty
      as="h1"
      title={`No such ${noun}`}
      intro={whyNot ?? 'It was deleted, or it is someone else’s.'}
      action={
        <LinkButton href={list}>
          See your {list.split('/').at(-1)?.replace('mcp-', 'MCP ')}
        </LinkButton>
      }
    />
  );
}

/** As Loaded, for a page about one record. If that is gone, even while it is shown, it says so. */
export function Found<Data>({
  query,
  children,
  ...sought
}: Sought & ComponentProps<typeof Loaded<Data>>) {
  if (hasStatus(query.error, 404)) return <Missing {...sought} />;
  return <Loaded query={query}>{children}</Loaded>;
}
