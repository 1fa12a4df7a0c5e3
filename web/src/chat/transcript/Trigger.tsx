import {
  CalendarClock,
  Forward,
  HeartPulse,
  ListTodo,
  Network,
  Reply,
  SearchCheck,
  Target,
  UsersRound,
  Workflow,
} from 'lucide-react';
import type { Message } from '../../api/types';
import { formatMoment } from '../../lib/format';
import { Disclosure } from '../../ui/Page';

const ORIGINS = {
  heartbeat: { name: 'Heartbeat', Icon: HeartPulse },
  schedule: { name: 'Scheduled', Icon: CalendarClock },
  mission: { name: 'Mission turn', Icon: Target },
  check: { name: 'Mission check', Icon: SearchCheck },
  results: { name: 'Workers’ results', Icon: Reply },
  worker: { name: 'Brief', Icon: Forward },
  task: { name: 'Task', Icon: ListTodo },
  swarm: { name: 'Swarm message', Icon: Network },
  room: { name: 'From the room', Icon: UsersRound },
  workflow: { name: 'Workflow step', Icon: Workflow },
};

interface Props extends Pick<Message, 'text' | 'created_at'> {
  id?: string;
  origin: NonNullable<Message['origin']>;
}

/** Stands for the message of a turn that no person began, and unfolds to what the agent was told. */
export function Trigger({ id, origin, text, created_at }: Props) {
  const { name, Icon } = ORIGINS[origin];
  return (
    <div className="trigger" id={id && `message-${id}`}>
      <Disclosure
        summary={
          <span className="row">
            <Icon />
            {name}
            <time dateTime={created_at}>{formatMoment(created_at)}</time>
          </span>
        }
      >
        <p className="reasoning" dir="auto">
          {text}
        </p>
      </Disclosure>
    </div>
  );
}
