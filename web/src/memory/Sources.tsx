import './memory.css';
import { useQuery } from '@tanstack/react-query';
import { createContext, use } from 'react';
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

function byRun(sources: Source[]) {
  const runs = new Map<Source['run_id'], Source[]>();
  for (const source of sources)
    if (!runs.get(source.run_id)?.push(source)) runs.set(source.run_id, [source]);
  return runs;
}

export const SourcesContext = createContext<ReturnType<typeof byRun> | undefined>(undefined);

/** One query serves the turns that were there when the chat was opened, which may be thousands. */
export function useEarlierSources(chatId: string, enabled: boolean) {
  return useQuery({ ...sourcesQuery(chatId), select: byRun, enabled }).data;
}

/** What was recalled for a reply. A turn that was watched asks for its own. */
export function Sources({ reply, isNew }: { reply: Message; isNew: boolean }) {
  const { chat_id, run_id } = reply;
  if (!run_id) return null;
  if (isNew) return <NewSources chatId={chat_id} runId={run_id} />;
  return <SourceList sources={use(SourcesContext)?.get(run_id)} />;
}

function NewSources({ chatId, runId }: { chatId: string; runId: string }) {
  return <SourceList sources={useQuery(sourcesQuery(chatId, runId)).data} />;
}

function SourceList({ sources }: { sources?: Source[] }) {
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
