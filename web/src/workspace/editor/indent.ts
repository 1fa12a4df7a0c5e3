const TABBED = /(^|\/)(GNUm|[Mm])akefile$|\.(mk|go|tsv)$/;
const SAMPLE_CHARS = 50_000;

/** What Tab and Enter indent by: what the file uses most. */
export function indentOf(path: string, text: string): string {
  if (TABBED.test(path)) return '\t';
  const steps = new Map<string, number>();
  let last = '';
  // The lines of a block comment, which begin with a star, are aligned rather than indented.
  for (const [indent] of text.slice(0, SAMPLE_CHARS).matchAll(/^[ \t]*(?=[^\s*])/gm)) {
    const step = indent.startsWith(last) ? indent.slice(last.length) : '';
    if (/^(\t| {2,8})$/.test(step)) steps.set(step, (steps.get(step) ?? 0) + 1);
    last = indent;
  }
  const [commonest] = [...steps].sort(([, a], [, b]) => b - a);
  return commonest?.[0] ?? (/\.(pyi?|rs)$/.test(path) ? '    ' : '  ');
}
