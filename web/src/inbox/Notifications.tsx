import { useInfiniteQuery, useMutation } from '@tanstack/react-query';
import { Link } from 'wouter';
import { refresh } from '../api/cache';
import { api, itemsOf, paged, unwrap } from '../api/client';
import { formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { MoreButton } from '../ui/MoreButton';
import { ErrorNotice, toastError } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { useUnread } from './queries';

export function useNotifications() {
  return useInfiniteQuery({
    queryKey: ['notifications', 'all'],
    ...paged((cursor) => api.GET('/api/notifications', { params: { query: { cursor } } })),
    select: itemsOf,
  });
}

export function Notifications({ query }: { query: ReturnType<typeof useNotifications> }) {
  const unread = useUnread().length;
  const markRead = useMutation({
    mutationFn: (through: string) =>
      unwrap(api.POST('/api/notifications/read', { body: { through } })),
    onSuccess: () => refresh('notifications'),
    onError: toastError,
  });
  const newest = query.data?.[0];
  if (!newest) return <ErrorNotice error={query.error} />;

  return (
    <Section
      title="Notifications"
      action={
        unread > 0 && (
          <Button small busy={markRead.isPending} onClick={() => markRead.mutate(newest.id)}>
            Mark all as read
          </Button>
        )
      }
    >
      <ul className="notifications">
        {query.data?.map(({ id, text, path, read, created_at }) => (
          <li key={id} className="row">
            <div className="grow">
              {path ? <Link href={path}>{text}</Link> : text}
              <p className="hint">{formatMoment(created_at)}</p>
            </div>
            {!read && <Badge tone="warm">New</Badge>}
          </li>
        ))}
      </ul>
      <MoreButton query={query}>Older notifications</MoreButton>
    </Section>
  );
}
