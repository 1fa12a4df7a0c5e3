import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { GitCommit } from '../../api/types';
import { FileDiff } from '../../diff/Diff';
import { formatMoment } from '../../lib/format';
import { Loaded } from '../../ui/Loaded';
import { MoreButton } from '../../ui/MoreButton';
import { Patch, Truncation } from './Patch';
import { diffQuery, logQuery } from './queries';

/** A commit with more files than this shows them folded. */
const FEW_FILES = 5;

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

/** Only for showing: git quotes an unusual name, and that is left as it is. */
function describe(diff: string) {
  const head = diff.split(/^@@/m, 1)[0] ?? '';
  const renamed = /^rename to (.*)/m.exec(head)?.[1];
  const path = renamed ?? /^diff --git "?a\/(.*)"? "?b\/\1"?$/m.exec(head)?.[1] ?? '';
  const [, change] = /^(new|deleted) file/m.exec(head) ?? [];
  const count = (mark: RegExp) => diff.slice(head.length).match(mark)?.length;
  return {
    path,
    status: renamed ? 'renamed' : change?.replace('new', 'added'),
    added: count(/^\+/gm),
    removed: count(/^-/gm),
  };
}

function CommitFiles({ id, commit }: { id: string; commit: string }) {
  return (
    <Loaded query={useQuery(diffQuery(id, { commit }))}>
      {({ diff, truncated }) => (
        <>
          {diff
            .split(/(?<=\n)(?=diff --git )/)
            .filter(Boolean)
            .map((part, place, parts) => (
              <FileDiff key={place} {...describe(part)} startsOpen={parts.length <= FEW_FILES}>
                <Patch diff={part} />
              </FileDiff>
            ))}
          {truncated && <Truncation />}
        </>
      )}
    </Loaded>
  );
}
