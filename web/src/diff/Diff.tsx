// The one way that a unified diff is shown.
import './diff.css';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Button } from '../ui/Button';
import { Badge } from '../ui/Page';
import { readLines } from './lines';

/** More lines than this are drawn only on request, since thousands hold up the page. */
const FIRST_LINES = 1000;

/** One file's diff. Whatever comes before its first hunk is left out. */
export function Diff({ diff }: { diff: string }) {
  const lines = useMemo(() => readLines(diff), [diff]);
  const [most, setMost] = useState(FIRST_LINES);
  return (
    <pre className="diff" tabIndex={0}>
      {lines.slice(0, most).map(({ kind, number, text }, place) => (
        <span key={place} className={kind} data-line={number}>
          {`${text}\n`}
        </span>
      ))}
      {lines.length > most && (
        <Button tone="quiet" small onClick={() => setMost(most * 4)}>
          Show more of {lines.length.toLocaleString()} lines
        </Button>
      )}
    </pre>
  );
}

interface FileDiffProps {
  path: string;
  /** Such as "added"; shown as a badge. */
  status?: string;
  added?: number | null;
  removed?: number | null;
  startsOpen?: boolean;
  /** Buttons for its heading. */
  action?: ReactNode;
  /** A `Diff`, or what loads one. Rendered only while the file is unfolded. */
  children: ReactNode;
}

/** A file in a list of changes, which folds. */
export function FileDiff({
  path,
  status,
  added,
  removed,
  startsOpen,
  action,
  children,
}: FileDiffProps) {
  const [open, setOpen] = useState(startsOpen ?? false);
  return (
    <div className="file-diff">
      <div className="file-diff-bar">
        <button aria-expanded={open} title={path} onClick={() => setOpen(!open)}>
          <ChevronRight />
          <code className="truncate">{path}</code>
          {status && <Badge>{status}</Badge>}
          <span className="grow" />
          {!!added && <span className="lines-added">+{added}</span>}
          {!!removed && <span className="lines-removed">−{removed}</span>}
        </button>
        {action}
      </div>
      {open && children}
    </div>
  );
}
