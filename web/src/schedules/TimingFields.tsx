import './schedules.css';
import { keepPreviousData, skipToken, useQuery } from '@tanstack/react-query';
import { api, unwrap } from '../api/client';
import { DurationField } from '../autonomy/DurationField';
import { capitalize } from '../lib/format';
import { useSettled } from '../lib/hooks';
import { ZoneField } from '../settings/ZoneField';
import { Choice } from '../ui/Choice';
import { Options, SelectField, TextField, type Bound } from '../ui/Field';
import { ErrorNotice } from '../ui/Notice';
import { Disclosure } from '../ui/Page';
import { Firings } from './Firings';
import { cronOf, inputOf, LAST_DAY, REPEATS, type Timing, WEEKDAYS } from './timing';

const TYPING_MS = 250;
const DAYS = Array.from({ length: 31 }, (_, place) => String(place + 1));
const DAYS_IN_EVERY_MONTH = 28;

interface Props {
  value: Timing;
  onValue: (timing: Timing) => void;
}

export function TimingFields({ value: timing, onValue }: Props) {
  const { repeat } = timing;
  const bind = <Name extends keyof Timing>(name: Name) => ({
    value: timing[name],
    onValue: (value: Timing[Name]) => onValue({ ...timing, [name]: value }),
  });
  return (
    <>
      <div className="columns">
        <SelectField
          label="Runs"
          value={repeat}
          // An expert starts from what the simple choices said.
          onValue={(repeat) => onValue({ ...timing, repeat, cron: cronOf(timing) || timing.cron })}
        >
          <Options of={REPEATS} />
        </SelectField>
        {['daily', 'weekly', 'monthly'].includes(repeat) && (
          <TextField label="At" type="time" required {...bind('time')} />
        )}
        {repeat === 'interval' && (
          <DurationField label="Every" required {...bind('every_seconds')} />
        )}
        {repeat === 'once' && (
          <TextField label="On" type="datetime-local" required {...bind('at')} />
        )}
        {repeat === 'cron' && (
          <TextField
            label="Cron"
            hint="Minute, hour, day, month and weekday, as in */15 9-17 * * mon-fri."
            required
            spellCheck={false}
            autoCapitalize="none"
            {...bind('cron')}
          />
        )}
        <ZoneField {...bind('time_zone')} />
      </div>
      {repeat === 'weekly' && <WeekdaysField {...bind('weekdays')} />}
      {repeat === 'monthly' && <DayField {...bind('day')} />}
      {repeat !== 'once' && (
        <Disclosure summary="Start and end" startsOpen={timing.ends_at !== ''}>
          <div className="columns">
            <TextField
              label="Starts"
              type="datetime-local"
              hint="An interval is counted from here."
              {...bind('starts_at')}
            />
            <TextField label="Ends" type="datetime-local" {...bind('ends_at')} />
          </div>
        </Disclosure>
      )}
      <Preview timing={timing} />
    </>
  );
}

function WeekdaysField({ value, onValue }: { value: string[]; onValue: (days: string[]) => void }) {
  const toggle = (day: string) =>
    onValue(WEEKDAYS.filter((name) => value.includes(name) !== (name === day)));
  return (
    <fieldset className="weekdays" aria-label="Days of the week">
      {WEEKDAYS.map((day) => (
        <Choice key={day} checked={value.includes(day)} onChange={() => toggle(day)}>
          {capitalize(day)}
        </Choice>
      ))}
    </fieldset>
  );
}

function DayField(field: Bound) {
  const isLate = Number(field.value) > DAYS_IN_EVERY_MONTH;
  return (
    <SelectField
      label="Day of the month"
      hint={isLate && 'Shorter months are left out.'}
      {...field}
    >
      {DAYS.map((day) => (
        <option key={day}>{day}</option>
      ))}
      <option value={LAST_DAY}>The last</option>
    </SelectField>
  );
}

/** The server says what it makes of the timing, so that this cannot differ from what will run. */
function Preview({ timing }: { timing: Timing }) {
  const query = inputOf(useSettled(timing, TYPING_MS));
  const { data, error } = useQuery({
    queryKey: ['timing', query],
    queryFn: query
      ? () => unwrap(api.GET('/api/schedules/preview', { params: { query } }))
      : skipToken,
    placeholderData: keepPreviousData,
    staleTime: 0,
  });
  if (error) return <ErrorNotice error={error} />;
  return (
    <div className="timing-preview stack tight">
      <strong role="status">{query ? data?.description : 'Choose when it runs.'}</strong>
      {query && data && <Firings {...data} />}
    </div>
  );
}
