import './memory.css';
import { useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import type { Message, Source } from '../api/types';
import { plural } from '../lib/format';
import { Disclosure } from '../ui/Page';
import { sourcesQuery } from './queries';

const KINDS = { memory: 'Memory', document: 'Document', page: 'Wiki' };

function pathOf({ kind, subject_id, position, text }: Source): string {
  if (kind === 'document')
    return `/documents/${subject_id}?at=${position}&to=${position + [...text].length}`;
  if (kind === 'page') return `/wiki/${subject_id}`;
  return `/memory?${new URLSearchParams({ q: [...text].slice(0, 100).join('') }).toString()}`;
}

/**
 * What was recalled for a reply. One request serves the turns that were there when the chat was
 * opened; a turn that was watched asks for its own.
 */
export function Sources({ reply, isNew }: { reply: Message; isNew: boolean }) {
  const runId = reply.run_id;
  const sources = useQuery({
    ...sourcesQuery(reply.chat_id, (isNew && runId) || undefined),
    select: (all) => all.filter(({ run_id }) => run_id === runId),
  }).data;
  if (!sources?.length) return null;
  return (
    <Disclosure summary={plural(sources.length, 'source')}>
      <ul className="sources">
        {sources.map((source, place) => (
          <li key={place}>
            <Link href={pathOf(source)}>
              {[KINDS[source.kind], source.title].filter(Boolean).join(': ')}
            </Link>
            <p className="memory-text">{source.text}</p>
          </li>
        ))}
      </ul>
    </Disclosure>
  );
}
