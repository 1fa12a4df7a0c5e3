import { Diff } from '../../diff/Diff';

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
