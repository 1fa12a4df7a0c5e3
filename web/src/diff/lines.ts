export interface Line {
  kind: 'added' | 'removed' | 'soft' | undefined;
  /** In the new file, or in the old one for a line that was removed. */
  number?: number;
  text: string;
}

const HUNK = /^@@ -(\d+)\S* \+(\d+)/;

/** The lines of one file's unified diff, from its first hunk on. */
export function readLines(diff: string): Line[] {
  let [before, after] = [0, 0];
  return diff
    .slice(Math.max(0, diff.search(/^@@/m)))
    .replace(/\n$/, '')
    .split(/\r?\n/)
    .map((text): Line => {
      const hunk = HUNK.exec(text);
      if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
      if (text.startsWith('+')) return { kind: 'added', number: after++, text };
      if (text.startsWith('-')) return { kind: 'removed', number: before++, text };
      if (!text.startsWith(' ')) return { kind: 'soft', text };
      before++;
      return { kind: undefined, number: after++, text };
    });
}
