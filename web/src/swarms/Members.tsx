import { Bot, Box } from 'lucide-react';
import { useState } from 'react';
import { Button, LinkButton } from '../ui/Button';
import { TextField } from '../ui/Field';
import { Badge, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import type { Member } from './queries';
import { statusOf } from './status';

const FIRST_SHOWN = 8;
const STATE_CHARS = 120;

const byName = new Intl.Collator(undefined, { numeric: true });

interface Props {
  members: Member[];
  onSelect: (name: string) => void;
}

export function Members({ members, onSelect }: Props) {
  const [search, setSearch] = useState('');
  const [all, setAll] = useState(false);
  const found = members
    .filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => byName.compare(a.name, b.name));
  const shown = all ? found : found.slice(0, FIRST_SHOWN);
  return (
    <Section title="Members">
      {(members.length > FIRST_SHOWN || search) && (
        <TextField label="Find a member" type="search" value={search} onValue={setSearch} />
      )}
      {found.length === 0 ? (
        <p className="hint">{search ? 'No member has that in its name.' : 'It has none.'}</p>
      ) : (
        <ul className="records" aria-label="Members">
          {shown.map((member) => (
            <MemberRow key={member.name} member={member} onOpen={() => onSelect(member.name)} />
          ))}
        </ul>
      )}
      {shown.length < found.length && (
        <Button onClick={() => setAll(true)}>Show all {found.length}</Button>
      )}
    </Section>
  );
}

function describe({ kind, state }: Member) {
  if (kind === 'agent') return 'Agent';
  const text = state === null ? 'Object' : `Object · ${JSON.stringify(state)}`;
  return text.length > STATE_CHARS ? `${text.slice(0, STATE_CHARS)}…` : text;
}

function MemberRow({ member, onOpen }: { member: Member; onOpen: () => void }) {
  const { name, kind, chat_id } = member;
  const { text, tone } = statusOf([member]);
  return (
    <RecordRow
      icon={kind === 'agent' ? Bot : Box}
      name={name}
      badges={<Badge tone={tone}>{text}</Badge>}
      detail={describe(member)}
    >
      {chat_id && (
        <LinkButton small href={`/chats/${chat_id}`}>
          Chat<span className="unseen"> of {name}</span>
        </LinkButton>
      )}
      <Button small onClick={onOpen}>
        Details<span className="unseen"> of {name}</span>
      </Button>
    </RecordRow>
  );
}
