import './knowledge.css';
import { useQuery } from '@tanstack/react-query';
import { useSearchParams } from 'wouter';
import type { KnowledgeDocument } from '../api/types';
import { LinkButton } from '../ui/Button';
import { Found } from '../ui/Found';
import { Loaded } from '../ui/Loaded';
import { Notice } from '../ui/Notice';
import { Page } from '../ui/Page';
import { Controls } from './Controls';
import { PlaceBadge } from './place';
import { documentQuery, excerptQuery } from './queries';
import { describe, Status } from './Status';

/** In characters: how much is shown at once, and how much of that comes before a cited passage. */
const WINDOW = 30_000;
const LEAD = 3000;
const PASSAGE = 600;

export default function DocumentPage({ id }: { id: string }) {
  return (
    <Found noun="document" list="/documents" query={useQuery(documentQuery(id))}>
      {(document) => (
        <Page
          title={document.title}
          intro={describe(document)}
          back={{ href: '/documents', label: 'Documents' }}
          action={<Controls document={document} />}
        >
          <div className="row wrap">
            <PlaceBadge {...document} />
            <Status {...document} />
            {document.url && (
              <a className="truncate" href={document.url} target="_blank" rel="noopener noreferrer">
                {document.url}
              </a>
            )}
          </div>
          {document.error && (
            <Notice tone="error">
              {document.error} {document.read_at && 'The earlier copy is kept.'}
            </Notice>
          )}
          {document.note && <Notice>{document.note}</Notice>}
          {document.read_at && <Text document={document} />}
        </Page>
      )}
    </Found>
  );
}

function useOffset(name: string): number | undefined {
  const value = useSearchParams()[0].get(name);
  return value && /^\d{1,9}$/.test(value) ? Number(value) : undefined;
}

function Text({ document }: { document: KnowledgeDocument }) {
  const [at, to, from] = [useOffset('at'), useOffset('to'), useOffset('from')];
  const start = from ?? Math.max((at ?? 0) - LEAD, 0);
  const cited = at === undefined ? undefined : { from: at, to: to ?? at + PASSAGE };
  const linkTo = (offset: number) => `/documents/${document.id}?from=${Math.max(offset, 0)}`;
  return (
    <Loaded query={useQuery(excerptQuery(document, start, WINDOW))}>
      {({ text, page, next }) => (
        <>
          {start > 0 && <LinkButton href={linkTo(start - WINDOW)}>Earlier text</LinkButton>}
          {splitPages(text, start).map((sheet, place) => (
            <section key={sheet.start} className="card sheet">
              {page && <h2 className="hint">Page {page + place}</h2>}
              <Passage {...sheet} cited={cited ?? { from: start, to: start }} />
            </section>
          ))}
          {next && <LinkButton href={linkTo(next)}>Later text</LinkButton>}
        </>
      )}
    </Loaded>
  );
}

/** Offsets count characters, as the server does, and not UTF-16 units. */
function splitPages(text: string, start: number) {
  return text.split('\f').map((page) => {
    const sheet = { start, characters: [...page] };
    start += sheet.characters.length + 1;
    return sheet;
  });
}

const reveal = (mark: HTMLElement | null) => mark?.scrollIntoView({ block: 'center' });

interface PassageProps {
  start: number;
  characters: string[];
  cited: { from: number; to: number };
}

function Passage({ start, characters, cited }: PassageProps) {
  const [from, to] = [Math.max(cited.from - start, 0), Math.max(cited.to - start, 0)];
  const marked = characters.slice(from, to).join('');
  if (!marked) return <p dir="auto">{characters.join('')}</p>;
  return (
    <p dir="auto">
      {characters.slice(0, from).join('')}
      <mark ref={cited.from >= start ? reveal : undefined}>{marked}</mark>
      {characters.slice(to).join('')}
    </p>
  );
}
