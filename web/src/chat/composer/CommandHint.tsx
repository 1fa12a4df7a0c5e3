import { useQuery } from '@tanstack/react-query';
import { type ChatPlace, offeredQuery } from '../../skills/queries';
import { Button } from '../../ui/Button';

interface Command {
  name: string;
  rest?: string;
  about: string;
}

const COMMANDS: Command[] = [
  { name: '/goal ', rest: 'what you want done', about: 'The agent works until it is.' },
  { name: '/loop ', rest: '5m what to do', about: 'Repeats it here at that interval.' },
  { name: '/workflow ', rest: 'name input', about: 'Starts a saved workflow.' },
];

/** The commands and skills that begin with what has been typed. */
export function useCommands(text: string, place: ChatPlace): Command[] {
  const isCommand = text.startsWith('/');
  const skills = useQuery({ ...offeredQuery(place), enabled: isCommand }).data ?? [];
  if (!isCommand) return [];
  const ofSkills = skills
    .map(({ name, description }) => ({ name: `/${name} `, about: description }))
    .filter(({ name }) => COMMANDS.every((command) => command.name !== name));
  return [...COMMANDS, ...ofSkills].filter(({ name }) => name.startsWith(text.toLowerCase()));
}

export function CommandHint({
  label = 'Commands',
  commands,
  onPick,
}: {
  label?: string;
  commands: Command[];
  onPick: (text: string) => void;
}) {
  if (commands.length === 0) return null;
  return (
    <ul className="commands stack tight" aria-label={label}>
      {commands.map(({ name, rest, about }) => (
        <li key={name} className="row">
          <Button small onClick={() => onPick(name)}>
            {name}
            {rest && <span className="hint">{rest}</span>}
          </Button>
          <span className="hint truncate">{about}</span>
        </li>
      ))}
    </ul>
  );
}
