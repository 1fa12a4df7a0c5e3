// Lists as people type them.

/** The parts between separators, trimmed, and without empty ones. */
export const splitAt = (text: string, separator: string | RegExp) =>
  text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

export const splitWords = (text: string) => splitAt(text, /[\s,;]/);
