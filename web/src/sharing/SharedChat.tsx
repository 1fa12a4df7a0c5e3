import '../chat/transcript/transcript.css';
import './sharing.css';
import { useInfiniteQuery } from '@tanstack/react-query';
import { useLocationProperty } from 'wouter/use-browser-location';
import { api, itemsOf, unwrap } from '../api/client';
import { hasStatus } from '../api/error';
import type { Output } from '../api/types';
import { Trigger } from '../chat/transcript/Trigger';
import { chatTitle } from '../chat/queries';
import { formatMoment, plural } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { Avatar, Logo } from '../ui/Bird';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Doorway, Page } from '../ui/Page';

type Said = Output<'share-links_open'>['items'][number];

/** The chat behind a read-only link, for anyone. The token follows #, so no log holds it. */
export default function SharedChat() {
  const token = useLocationProperty(() => location.hash.slice(1));
  const query = useInfiniteQuery({
    queryKey: ['shared-chat', token],
    queryFn: ({ pageParam: cursor }) =>
      unwrap(api.POST('/api/share-links/open', { body: { token, cursor } })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    enabled: token !== '',
  });
  if (!token || hasStatus(query.error, 404) || hasStatus(query.error, 422)) {
    return (
      <Doorway
        title="This link does not work"
        intro="It has expired, was revoked, or was not copied whole. Ask its sender for a new one."
      />
    );
  }
  const said = itemsOf(query.data);
  return (
    <main className="shared-chat">
      <Logo />
      <Loaded query={{ ...query, data: query.data?.pages[0] }}>
        {({ title, shared_at }) => (
          <Page
            title={chatTitle({ title })}
            intro={`A read-only copy, as it stood on ${formatMoment(shared_at)}.`}
          >
            {said.length === 0 && <p className="soft">Nothing had been said yet.</p>}
            {said.map((item, place) => (
              <SaidView key={place} {...item} />
            ))}
            <MoreButton query={query}>Later messages</MoreButton>
          </Page>
        )}
      </Loaded>
    </main>
  );
}

function SaidView({ role, origin, text, files, created_at }: Said) {
  if (origin) return <Trigger origin={origin} text={text} created_at={created_at} />;
  if (role === 'assistant') {
    return (
      <div className="reply">
        <Avatar id="" size="small" />
        <div className="grow">
          <span className="unseen">The agent said:</span>
          <Markdown text={text} growing={false} />
        </div>
      </div>
    );
  }
  return (
    <div className="question">
      <span className="unseen">A person said:</span>
      {text && (
        <p className="bubble" dir="auto">
          {text}
        </p>
      )}
      {files > 0 && <p className="hint">{plural(files, 'file')} left out</p>}
    </div>
  );
}
