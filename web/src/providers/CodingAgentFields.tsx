import type { Provider } from '../api/types';
import { Options, SelectField, TextField, type Bound } from '../ui/Field';

export type CodingAgent = NonNullable<Provider['coding_agent']>;

export const CODING_AGENTS: Record<CodingAgent, string> = {
  'claude-code': 'Claude Code',
  codex: 'Codex',
  'gemini-cli': 'Gemini CLI',
  opencode: 'OpenCode',
  goose: 'Goose',
  custom: 'Another ACP program',
};

interface Props {
  required: boolean;
  program: Bound<CodingAgent | null>;
  command: Bound<string>;
}

const installing = (program: CodingAgent | null) =>
  program && program !== 'custom'
    ? `Install it where the sandbox is, with “sudo deploy/install-coding-agents ${program}”, or CODING_AGENTS under Compose.`
    : 'It must be installed in the sandbox.';

/** The program, if any, that takes the turns of a provider's agents. */
export function CodingAgentFields({ required, program, command }: Props) {
  const isCustom = program.value === 'custom';
  return (
    <div className="columns">
      <SelectField<CodingAgent | ''>
        label="Coding agent"
        hint={`It takes agents’ turns with its own tools. ${installing(program.value)}`}
        value={program.value ?? ''}
        onValue={(value) => program.onValue(value || null)}
      >
        {!required && <option value="">None</option>}
        <Options of={CODING_AGENTS} />
      </SelectField>
      {program.value && (
        <TextField
          label="Command"
          required={isCustom}
          spellCheck={false}
          placeholder={isCustom ? undefined : 'The usual one'}
          hint="Starts it so that it speaks the Agent Client Protocol."
          {...command}
        />
      )}
    </div>
  );
}
