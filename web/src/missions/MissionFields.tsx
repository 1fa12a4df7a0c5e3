// The parts of a mission that can be set both when it is made and later.
import type { Mission } from '../api/types';
import { every, UNITS } from '../autonomy/duration';
import { capitalize } from '../lib/format';
import { SelectField, TextArea, TextField } from '../ui/Field';
import { Disclosure } from '../ui/Page';

export type Brief = Pick<
  Mission,
  'title' | 'goal' | 'criteria' | 'check_command' | 'report_seconds' | 'budget'
>;

export const briefOf = (from: Brief): Brief => {
  const { title, goal, criteria, check_command, report_seconds, budget } = from;
  return { title, goal, criteria, check_command, report_seconds, budget };
};

interface Props {
  brief: Brief;
  onChange: (changes: Partial<Brief>) => void;
}

export function GoalFields({ brief, defaultTitle, onChange }: Props & { defaultTitle?: string }) {
  return (
    <>
      <TextArea
        label="Goal"
        required
        value={brief.goal}
        onValue={(goal) => onChange({ goal })}
        hint="What is to be done, with whatever the agent needs to know."
      />
      <TextArea
        label="Success criteria"
        rows={2}
        value={brief.criteria}
        onValue={(criteria) => onChange({ criteria })}
        hint="What must be true in the end; a separate evaluation must agree. With no criteria and no command, the agent’s word is enough."
      />
      <Disclosure summary="Check with a command" startsOpen={brief.check_command !== ''}>
        <TextArea
          label="Check command"
          rows={1}
          spellCheck={false}
          autoCapitalize="none"
          value={brief.check_command}
          onValue={(check_command) => onChange({ check_command })}
          hint="It runs in the mission’s folder in place of the evaluation, and must exit with 0."
        />
      </Disclosure>
      <TextField
        label="Title"
        placeholder={defaultTitle ?? 'The start of the goal'}
        value={brief.title}
        onValue={(title) => onChange({ title })}
      />
    </>
  );
}

const REPORT_SECONDS = [15 * UNITS.minute, UNITS.hour, 6 * UNITS.hour, UNITS.day, 7 * UNITS.day];

export function ReportField({ brief: { report_seconds }, onChange }: Props) {
  const choices = new Set([...REPORT_SECONDS, report_seconds ?? UNITS.hour]);
  return (
    <SelectField
      label="Report"
      hint="Reports are put together from the record, and cost nothing."
      value={String(report_seconds ?? '')}
      onValue={(seconds) => onChange({ report_seconds: Number(seconds) || null })}
    >
      <option value="">Only at the end</option>
      {[...choices].map((seconds) => (
        <option key={seconds} value={seconds}>
          {capitalize(every(seconds))}, and at the end
        </option>
      ))}
    </SelectField>
  );
}
