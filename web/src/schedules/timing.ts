// A schedule's timing as the form holds it, and as the server does.
import type { Schedule } from '../api/types';
import { UNITS } from '../autonomy/duration';

export const REPEATS = {
  daily: 'Every day',
  weekly: 'On days of the week',
  monthly: 'Every month',
  interval: 'At an interval',
  once: 'Only once',
  cron: 'By a cron expression',
};

/** As cron names them. */
export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
export const LAST_DAY = 'L';

/** Each repeat reads only its own fields. Times have no offset: they are in `time_zone`. */
export interface Timing {
  repeat: keyof typeof REPEATS;
  time: string;
  weekdays: string[];
  day: string;
  every_seconds: number | null;
  at: string;
  cron: string;
  time_zone: string;
  starts_at: string;
  ends_at: string;
}

/** Swedish dates happen to be written as an input wants them. */
const wallTime = (moment: string | number | null, timeZone: string) =>
  moment
    ? new Date(moment).toLocaleString('sv-SE', { timeZone }).slice(0, 16).replace(' ', 'T')
    : '';

/** Making a formatter takes far longer than using one, and a list has a moment in each row. */
const formatters = new Map<string, Intl.DateTimeFormat>();

export function formatIn(timeZone: string, moment: string) {
  const date = new Date(moment);
  const second = date.getSeconds() ? '2-digit' : undefined;
  const key = `${timeZone} ${second}`;
  const formatter =
    formatters.get(key) ??
    new Intl.DateTimeFormat(undefined, {
      timeZone,
      weekday: 'short',
      year: 'numeric',
      month: 'short',
      day: 'numeric',
      hour: 'numeric',
      minute: '2-digit',
      second,
      timeZoneName: 'short',
    });
  formatters.set(key, formatter);
  return formatter.format(date);
}

export const newTiming = (time_zone: string): Timing => ({
  repeat: 'daily',
  time: '09:00',
  weekdays: WEEKDAYS.slice(0, 5),
  day: '1',
  every_seconds: UNITS.hour,
  at: `${wallTime(Date.now() + UNITS.day * 1000, time_zone).slice(0, 10)}T09:00`,
  cron: '0 9 * * *',
  time_zone,
  starts_at: '',
  ends_at: '',
});

/** Empty if the timing is not cron's to say, or lacks a part. */
export function cronOf({ repeat, time, weekdays, day, cron }: Timing): string {
  const [hour, minute] = time.split(':').map(Number);
  const on = (days: string, weekdays: string) =>
    time && weekdays && `${minute} ${hour} ${days} * ${weekdays}`;
  if (repeat === 'daily') return on('*', '*');
  if (repeat === 'weekly') return on('*', weekdays.join());
  if (repeat === 'monthly') return on(day, '*');
  return repeat === 'cron' ? cron.trim() : '';
}

/** The simple choices that would write this expression, if there are any. */
function readCron(cron: string, timing: Timing): Timing {
  const [minute = '', hour = '', day = '', , weekdays = ''] = cron.split(' ');
  const time = `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
  const guesses: Partial<Timing>[] = [
    { repeat: 'daily' },
    { repeat: 'weekly', weekdays: WEEKDAYS.filter((name) => weekdays.includes(name)) },
    { repeat: 'monthly', day: day === LAST_DAY ? day : String(Number(day)) },
  ];
  return (
    guesses
      .map((guess) => ({ ...timing, time, ...guess }))
      .find((guess) => cronOf(guess) === cron) ?? { ...timing, repeat: 'cron', cron }
  );
}

export function timingOf(schedule: Schedule): Timing {
  const { cron, every_seconds, at, time_zone } = schedule;
  const timing = {
    ...newTiming(time_zone),
    starts_at: wallTime(schedule.starts_at, time_zone),
    ends_at: wallTime(schedule.ends_at, time_zone),
  };
  if (cron) return readCron(cron, timing);
  if (every_seconds) return { ...timing, repeat: 'interval', every_seconds };
  return { ...timing, repeat: 'once', at: wallTime(at, time_zone) };
}

/** What the server takes, or null while a part is missing. */
export function inputOf(timing: Timing) {
  const { repeat, every_seconds, at, time_zone, starts_at, ends_at } = timing;
  if (repeat === 'once') return at ? { at, time_zone } : null;

  const rest = { time_zone, starts_at: starts_at || undefined, ends_at: ends_at || undefined };
  if (repeat === 'interval') return every_seconds ? { every_seconds, ...rest } : null;
  const cron = cronOf(timing);
  return cron ? { cron, ...rest } : null;
}
