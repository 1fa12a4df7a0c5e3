import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { GitCommit } from '../../api/types';
import { formatMoment } from '../../lib/format';
import { Loaded } from '../../ui/Loaded';
import { MoreButton } from '../../ui/MoreButton';
import { Patches } from './Patch';
import { diffQuery, logQuery } from './queries';

export function History({ folderId, head }: { folderId: string; head: string | null }) {
  return head ? <Commits id={folderId} head={head} /> : <p className="soft">No commits yet.</p>;
}

function Commits({ id, head }: { id: string; head: string }) {
  const log = useInfiniteQuery(logQuery(id, head));
  return (
    <Loaded query={log}>
      {({ pages }) => (
        <>
          <ul className="git-log">
            {pages
              .flatMap(({ items }) => items)
              .map((commit) => (
                <CommitRow key={commit.commit} id={id} {...commit} />
              ))}
          </ul>
          <MoreButton query={log}>Show older commits</MoreButton>
        </>
      )}
    </Loaded>
  );
}

function CommitRow({ id, commit, author, time, subject, body }: GitCommit & { id: string }) {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <button aria-expanded={open} onClick={() => setOpen(!open)}>
        <strong className={open ? '' : 'truncate'}>{subject}</strong>
        <span className="hint truncate">
          <code>{commit.slice(0, 7)}</code> · {author} · {formatMoment(time)}
        </span>
      </button>
      {open && (
        <div className="git-files">
          {body && <p className="git-words soft">{body}</p>}
          <CommitFiles id={id} commit={commit} />
        </div>
      )}
    </li>
  );
}

function CommitFiles({ id, commit }: { id: string; commit: string }) {
  return (
    <Loaded query={useQuery(diffQuery(id, { commit }))}>{(diff) => <Patches {...diff} />}</Loaded>
  );
}
