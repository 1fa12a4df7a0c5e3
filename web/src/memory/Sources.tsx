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

/** Turn numbers go up by four or more, so a stretch has some 30 turns, and one page of sources. */
const STRETCH = 128;

/** What was recalled for a reply. A turn that was watched asks for its own; others share a query. */
export function Sources({ reply: { chat_id, turn }, isNew }: { reply: Message; isNew: boolean }) {
  const from_turn = isNew ? turn : turn - (turn % STRETCH);
  const to_turn = isNew ? turn : from_turn + STRETCH - 1;
  const { data } = useQuery(sourcesQuery(chat_id, { from_turn, to_turn }));
  const sources = data?.filter((source) => source.turn === turn);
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
