import { Lexer, type Token } from 'marked';

/** More text can change the last block, or join it to the one before across a blank line. */
const OPEN_BLOCKS = 3;

export function parse(text: string): Token[] {
  return Lexer.lex(text, { gfm: true, breaks: true });
}

/**
 * Gives a parser for text that grows at its end. It reads only the last blocks again, so it misses
 * a link whose address is defined elsewhere; `parse` has the last word on the finished text.
 */
export function growingParser(): (text: string) => Token[] {
  let before = '';
  let blocks: Token[] = [];
  return (text) => {
    const open = blocks
      .slice(-OPEN_BLOCKS)
      .map(({ raw }) => raw)
      .join('');
    blocks =
      text.startsWith(before) && before.endsWith(open)
        ? [...blocks.slice(0, -OPEN_BLOCKS), ...parse(text.slice(before.length - open.length))]
        : parse(text);
    before = text;
    return blocks;
  };
}
