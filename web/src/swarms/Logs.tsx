// What has happened in a swarm: its messages, what went wrong, and how it was changed.
import './swarms.css';
import { useInfiniteQuery, useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useCanWrite } from '../account/me';
import { api, byId, itemsOf, unwrap } from '../api/client';
import { capitalize, formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { MoreButton } from '../ui/MoreButton';
import { Badge, Disclosure, Section } from '../ui/Page';
import { StatusBadge } from '../ui/Status';
import { MemberField } from './fields';
import {
  messagesQuery,
  namesIn,
  overlayQuery,
  problemsQuery,
  refreshSwarms,
  type Swarm,
} from './queries';

const inWords = (name: string) => capitalize(name.replaceAll('_', ' '));

interface EntryProps {
  title: string;
  badge?: ReactNode;
  at: string;
  children: ReactNode;
}

function Entry({ title, badge, at, children }: EntryProps) {
  return (
    <li>
      <div className="row wrap">
        <strong className="truncate">{title}</strong>
        {badge}
        <span className="hint">{formatMoment(at)}</span>
      </div>
      {children}
    </li>
  );
}

const SHORT_CHARS = 400;

function Text({ text }: { text: string }) {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > SHORT_CHARS;
  return (
    <p className="swarm-text">
      {isCut ? `${text.slice(0, SHORT_CHARS)}… ` : text}
      {isCut && (
        <Button small tone="quiet" onClick={() => setWhole(true)}>
          Show all
        </Button>
      )}
    </p>
  );
}

function SendForm({ swarm }: { swarm: Swarm }) {
  const names = namesIn(swarm);
  const [picked, setPicked] = useState('');
  const [text, setText] = useState('');
  const to = names.includes(picked) ? picked : (names[0] ?? '');
  const action = useMutation({
    mutationFn: async () => {
      await unwrap(
        api.POST('/api/swarms/{id}/messages', { ...byId(swarm.id), body: { to, text } }),
      );
      setText('');
      await refreshSwarms();
    },
  });
  return (
    <Form action={action} submitLabel="Send">
      <div className="swarm-send">
        <MemberField label="To" names={names} value={to} onValue={setPicked} />
        <TextArea label="Message" required rows={2} value={text} onValue={setText} />
      </div>
    </Form>
  );
}

export function Messages({ swarm }: { swarm: Swarm }) {
  const query = useInfiniteQuery(messagesQuery(swarm.id));
  const messages = query.data?.pages.flatMap(({ items }) => items);
  return (
    <Section title="Messages">
      {useCanWrite() && <SendForm swarm={swarm} />}
      {messages?.length === 0 && <p className="hint">None yet. Send one to set it going.</p>}
      {!!messages?.length && (
        <ol className="swarm-log" aria-label="Messages, the newest first" tabIndex={0}>
          {messages.map(({ id, from, to, text, status, reply, created_at }, place) => (
            <Entry
              key={id}
              title={`${from ?? 'You'} → ${to}`}
              badge={status !== 'completed' && <StatusBadge status={status} />}
              at={created_at}
            >
              <Text text={text} />
              {reply && (
                <Disclosure
                  startsOpen={place === 0}
                  summary={status === 'completed' ? `What ${to} said` : 'Why'}
                >
                  <Text text={reply} />
                </Disclosure>
              )}
            </Entry>
          ))}
        </ol>
      )}
      <MoreButton query={query}>Show earlier messages</MoreButton>
    </Section>
  );
}

export function Problems({ id }: { id: string }) {
  const query = useInfiniteQuery(problemsQuery(id));
  const events = itemsOf(query.data);
  if (events.length === 0 && !query.error) return null;
  return (
    <Section title="What went wrong">
      <ol className="swarm-log" aria-label="Events, the newest first" tabIndex={0}>
        {events.map(({ id, type, level, from, to, text, created_at }) => (
          <Entry
            key={id}
            title={[from, to].filter(Boolean).join(' → ') || 'The swarm'}
            badge={<Badge tone={level === 'error' ? 'bad' : 'warm'}>{inWords(type)}</Badge>}
            at={created_at}
          >
            <Text text={text} />
          </Entry>
        ))}
      </ol>
      <MoreButton query={query}>Show earlier events</MoreButton>
    </Section>
  );
}

export function Overlay({ id }: { id: string }) {
  const query = useInfiniteQuery(overlayQuery(id));
  const changes = itemsOf(query.data);
  if (changes.length === 0 && !query.error) return null;
  return (
    <Section title="Changes" intro="The overlay: what was done to it since it was declared.">
      <ol className="swarm-log" aria-label="Changes" tabIndex={0}>
        {changes.map(({ seq, op, payload, created_at }) => (
          <Entry key={seq} title={`${seq}. ${inWords(op)}`} at={created_at}>
            <Text text={JSON.stringify(payload)} />
          </Entry>
        ))}
      </ol>
      <MoreButton query={query}>Show more changes</MoreButton>
    </Section>
  );
}
