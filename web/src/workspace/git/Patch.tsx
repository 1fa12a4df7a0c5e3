import './git.css';
import { Diff, FileDiff } from '../../diff/Diff';

/** A diff with more files than this shows them folded. */
const FEW_FILES = 5;

/** One file's part of git's diff, which has no lines for an image, a rename or a new mode. */
export function Patch({ diff }: { diff: string }) {
  if (/^@@/m.test(diff)) return <Diff diff={diff} />;
  return (
    <p className="git-note hint">
      {/^Binary files/m.test(diff) ? 'A binary file.' : 'No line has changed.'}
    </p>
  );
}

export function Truncation() {
  return <p className="git-note hint">The rest is left out: a diff ends at 1 MiB.</p>;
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

/** All of git's diff, file by file. */
export function Patches({ diff, truncated }: { diff: string; truncated: boolean }) {
  return (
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
  );
}
