import './knowledge.css';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { api, unwrap } from '../api/client';
import { useSettled } from '../lib/hooks';
import { Loaded } from '../ui/Loaded';

interface Props {
  kind: 'document' | 'page';
  label: string;
  children: ReactNode;
}

/** A search field, whose passages take the place of the list below it. */
export function Searchable({ kind, label, children }: Props) {
  const [typed, setTyped] = useState('');
  const words = useSettled(typed.trim(), 250);
  return (
    <>
      <input
        className="control"
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={1000}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {words ? <Passages only={kind} q={words} /> : children}
    </>
  );
}

function Passages(query: { only: Props['kind']; q: string }) {
  const passages = useQuery({
    queryKey: ['passages', query],
    queryFn: () => unwrap(api.GET('/api/knowledge', { params: { query } })),
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  return (
    <Loaded query={passages}>
      {({ items }) =>
        items.length === 0 ? (
          <p className="soft">Nothing matches.</p>
        ) : (
          <ul className="records">
            {items.map(({ link, title, page, position, text }) => {
              const { pathname, search } = new URL(link);
              return (
                <li key={`${link} ${position}`} className="passage">
                  <Link href={pathname + search}>{page ? `${title}, page ${page}` : title}</Link>
                  <p dir="auto">{text}</p>
                </li>
              );
            })}
          </ul>
        )
      }
    </Loaded>
  );
}
