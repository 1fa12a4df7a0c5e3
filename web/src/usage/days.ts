// Calendar days, written as the API writes them: 2027-01-31.
const short = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  timeZone: 'UTC',
});

export const formatShortDay = (day: string) => short.format(new Date(day));

/** The days that end with the reader's today, oldest first. */
export function lastDays(count: number): string[] {
  const now = new Date();
  return Array.from({ length: count }, (_, place) => {
    const date = now.getDate() - (count - 1 - place);
    return new Date(Date.UTC(now.getFullYear(), now.getMonth(), date)).toISOString().slice(0, 10);
  });
}
