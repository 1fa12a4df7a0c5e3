import './memory.css';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { useSearchParams } from 'wouter';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import type { Memory } from '../api/types';
import { useSettled } from '../lib/hooks';
import { Button } from '../ui/Button';
import { SelectField, TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty, Page } from '../ui/Page';
import { MemoryDialog } from './MemoryDialog';
import { MemoryRow } from './MemoryRow';
import { Proposals } from './Proposals';
import { memoriesQuery } from './queries';
import { Reflection } from './Reflection';

const TYPING_MS = 200;

export default function Memories() {
  const canWrite = useCanWrite();
  const [address] = useSearchParams();
  const [words, setWords] = useState(address.get('q') ?? '');
  const [shown, setShown] = useState<Memory['scope'] | 'pinned' | ''>('');
  const [open, setOpen] = useState<{ memory?: Memory }>();
  const filter = {
    q: useSettled(words, TYPING_MS).replace(/\s+/g, ' ').trim() || undefined,
    ...(shown === 'pinned' ? { pinned: true } : { scope: shown || undefined }),
  };
  const query = useInfiniteQuery({ ...memoriesQuery(filter), placeholderData: keepPreviousData });
  const memories = itemsOf(query.data);
  const isEmpty =
    memories.length === 0 && !words && !filter.q && !shown && !query.isPlaceholderData;
  const add = canWrite && (
    <Button tone="primary" icon={Plus} onClick={() => setOpen({})}>
      New memory
    </Button>
  );

  return (
    <Page
      title="Memory"
      intro="Short facts that agents recall when they bear on your message."
      action={!isEmpty && add}
    >
      {canWrite && <Proposals />}
      <Loaded query={query}>
        {() =>
          isEmpty ? (
            <Empty
              title="Nothing remembered yet"
              intro="Tell an agent to remember something, or write it here. Your memories are private unless you say otherwise."
              action={add}
            />
          ) : (
            <>
              <div className="columns">
                <TextField
                  label="Search memories"
                  type="search"
                  maxLength={200}
                  value={words}
                  onValue={setWords}
                />
                <SelectField label="Show" value={shown} onValue={setShown}>
                  <option value="">All</option>
                  <option value="pinned">Pinned</option>
                  <option value="private">Private</option>
                  <option value="project">Projects’</option>
                  <option value="team">The team’s</option>
                </SelectField>
              </div>
              {memories.length === 0 ? (
                <p className="hint">No memory matches.</p>
              ) : (
                <ul className="records" aria-label="Memories">
                  {memories.map((memory) => (
                    <MemoryRow key={memory.id} memory={memory} onEdit={() => setOpen({ memory })} />
                  ))}
                </ul>
              )}
              <MoreButton query={query}>Show older memories</MoreButton>
            </>
          )
        }
      </Loaded>
      {canWrite && <Reflection />}
      {open && <MemoryDialog {...open} onClose={() => setOpen(undefined)} />}
    </Page>
  );
}
