import './wiki.css';
import { useInfiniteQuery, useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { WikiPage, WikiVersion } from '../api/types';
import { Words } from '../diff/Words';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { toastError } from '../ui/Notice';
import { Badge, Page } from '../ui/Page';
import { byline } from './links';
import { pageQuery, versionsQuery } from './queries';
import { WithPage } from './WithPage';

export default function History({ id }: { id: string }) {
  return <WithPage id={id}>{(page) => <Versions page={page} />}</WithPage>;
}

function Versions({ page }: { page: WikiPage }) {
  const versions = useInfiniteQuery(versionsQuery(page.id));
  return (
    <Page
      title="History"
      intro="Restoring a version saves it as a new one, so nothing is lost."
      back={{ href: `/wiki/${page.id}`, label: page.title }}
    >
      <Loaded query={versions}>
        {({ pages }) => (
          <ul className="records">
            {pages
              .flatMap(({ items }) => items)
              .map((entry) => (
                <Entry key={entry.version} page={page} entry={entry} />
              ))}
          </ul>
        )}
      </Loaded>
      <MoreButton query={versions}>Show older versions</MoreButton>
    </Page>
  );
}

function Entry({ page, entry }: { page: WikiPage; entry: WikiVersion }) {
  const { version, restored_from } = entry;
  const isCurrent = version === page.version;
  const [open, setOpen] = useState(isCurrent);
  const restore = useMutation({
    mutationFn: () =>
      unwrap(api.POST('/api/wiki/{id}/restore', { ...byId(page.id), body: { version } })),
    onSuccess: () => refresh('wiki'),
    onError: toastError,
  });
  return (
    <li className="version stack">
      <div className="row wrap">
        <div className="grow">
          <strong>Version {version}</strong> {isCurrent && <Badge tone="good">Current</Badge>}
          <div className="hint">
            {byline(entry)}
            {restored_from && ` · restores version ${restored_from}`}
          </div>
        </div>
        <Button small aria-expanded={open} onClick={() => setOpen(!open)}>
          Changes
        </Button>
        {page.may_edit && !isCurrent && (
          <Button small busy={restore.isPending} onClick={() => restore.mutate()}>
            Restore
          </Button>
        )}
      </div>
      {open && <Difference id={page.id} version={version} />}
    </li>
  );
}

const whole = (page?: WikiPage) =>
  page ? `${[page.title, ...page.aliases].join(' | ')}\n\n${page.text}` : '';

function Difference({ id, version }: { id: string; version: number }) {
  const before = useQuery({ ...pageQuery(id, version - 1), enabled: version > 1 });
  return (
    <Loaded query={useQuery(pageQuery(id, version))}>
      {(after) =>
        !before.isLoading && (
          <div className="changes wiki-changes">
            <Words from={whole(before.data)} to={whole(after)} />
          </div>
        )
      }
    </Loaded>
  );
}
