import type { Room } from '../api/types';

const MOST_NAMED = 6;
const MOST_OFFERED = 6;

export function namesIn({ agents, people }: Room): string {
  const names = [...agents, ...people].map(({ name }) => name);
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** The mentions that complete what has been typed after an @, and where that @ is. */
export function completions({ agents, people }: Room, myId: string, beforeCaret: string) {
  const typed = /(?<![\p{L}\p{N}])@[^@\n]{0,100}$/u.exec(beforeCaret.slice(-200))?.[0];
  const all = [
    ...agents.map(({ name }) => ({ name: `@${name} `, about: 'Answers' })),
    { name: '@all ', about: 'Every agent answers' },
    ...people
      .filter(({ id }) => id !== myId)
      .map(({ name }) => ({ name: `@${name} `, about: 'Is notified' })),
  ];
  const begins = (name: string) =>
    !!typed && name.length > typed.length && name.toLowerCase().startsWith(typed.toLowerCase());
  return {
    start: beforeCaret.length - (typed?.length ?? 0),
    offered: [...new Map(all.map((one) => [one.name, one])).values()]
      .filter(({ name }) => begins(name))
      .slice(0, MOST_OFFERED),
  };
}
