// Commands, headers and variables, as people paste them from a server's instructions.

const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;

/** Splits at spaces outside quotes. Nothing else of a shell applies. */
export function splitCommand(line: string): string[] {
  if (line.replace(WORD, '').trim()) throw new Error('A quote in the command is not closed.');
  return (line.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export const joinCommand = (words: string[]) =>
  words
    .map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`))
    .join(' ');

/** Reads a `NAME=value` or `Name: value` from each line. */
export function splitPairs(text: string): Record<string, string> {
  const pairs: Record<string, string> = {};
  for (const [index, line] of text.split('\n').entries()) {
    const [, name, value = ''] = /^(?:export )?([^:=\s]+)\s*[:=]\s*(.*)$/.exec(line.trim()) ?? [];
    if (name) pairs[name] = value.replace(/^(["'])(.*)\1$/, '$2');
    else if (line.trim()) throw new Error(`Line ${String(index + 1)} needs a name and a value.`);
  }
  return pairs;
}

export const joinPairs = (pairs: Record<string, string>) =>
  Object.entries(pairs)
    .map(([name, value]) => `${name}=${value}`)
    .join('\n');
