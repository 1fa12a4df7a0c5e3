import './wiki.css';
import { History, Pencil } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { WikiPage } from '../api/types';
import { PlaceBadge } from '../knowledge/place';
import { Markdown } from '../markdown/Markdown';
import { LinkButton } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Page, Section } from '../ui/Page';
import { byline, withLinks } from './links';
import { WithPage } from './WithPage';

export default function PageView({ id }: { id: string }) {
  return <WithPage id={id}>{(page) => <Article page={page} />}</WithPage>;
}

function Article({ page }: { page: WikiPage }) {
  const [, navigate] = useLocation();

  async function remove() {
    await unwrap(api.DELETE('/api/wiki/{id}', byId(page.id)));
    navigate('/wiki', { replace: true });
    await refresh('wiki');
  }

  const controls = (
    <div className="row wrap">
      <LinkButton small icon={History} href={`/wiki/${page.id}/history`}>
        History
      </LinkButton>
      {page.may_edit && (
        <LinkButton small icon={Pencil} href={`/wiki/${page.id}/edit`}>
          Edit
        </LinkButton>
      )}
      {page.may_delete && (
        <DeleteButton name={page.title} onDelete={remove}>
          Its history goes with it. Links to it will lead to a missing page.
        </DeleteButton>
      )}
    </div>
  );
  return (
    <Page
      title={page.title}
      intro={
        <>
          {byline(page)} <PlaceBadge {...page} />
        </>
      }
      back={{ href: '/wiki', label: 'Wiki' }}
      action={controls}
    >
      <article className="card wiki-text">
        <Markdown text={withLinks(page)} growing={false} />
      </article>
      {page.aliases.length > 0 && <p className="hint">Also called {page.aliases.join(', ')}.</p>}
      {page.backlinks.length > 0 && (
        <Section title="Pages that link here">
          <ul className="backlinks row wrap">
            {page.backlinks.map(({ id, title }) => (
              <li key={id}>
                <Link href={`/wiki/${id}`}>{title}</Link>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </Page>
  );
}
