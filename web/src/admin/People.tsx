import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import type { User } from '../api/types';
import { capitalize, formatDay } from '../lib/format';
import { Button } from '../ui/Button';
import { TextField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Badge, Page } from '../ui/Page';
import { Emblem, RecordRow } from '../ui/Record';
import { Invite } from './links';
import { PersonMenu } from './PersonMenu';
import { usersQuery } from './queries';

/** A team of this size is searched sooner than read. */
const MANY = 10;
/** Each row has a menu, and hundreds of those hold up the page. */
const FIRST_ROWS = 50;

export default function People() {
  const users = useQuery(usersQuery);
  const [inviting, setInviting] = useState(false);
  return (
    <Page
      title="People"
      intro="Everyone on the team. Their chats are private, from admins too."
      action={
        <Button tone="primary" icon={Plus} onClick={() => setInviting(true)}>
          Invite
        </Button>
      }
    >
      <Loaded query={users}>{(all) => <List users={all} />}</Loaded>
      {inviting && <Invite onClose={() => setInviting(false)} />}
    </Page>
  );
}

function List({ users }: { users: User[] }) {
  const [search, setSearch] = useState('');
  const [most, setMost] = useState(FIRST_ROWS);
  const wanted = search.trim().toLowerCase();
  const found = users.filter(({ name, email, role, status }) =>
    `${name} ${email} ${role} ${status}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      {(users.length > MANY || search) && (
        <TextField label="Find a person" type="search" value={search} onValue={setSearch} />
      )}
      {found.length === 0 ? (
        <p className="soft">Nobody has that name, address or role.</p>
      ) : (
        <ul className="records">
          {found.slice(0, most).map((user) => (
            <PersonRow key={user.id} user={user} />
          ))}
        </ul>
      )}
      {found.length > most && (
        <Button onClick={() => setMost(Infinity)}>Show all {found.length.toLocaleString()}</Button>
      )}
    </>
  );
}

function PersonRow({ user }: { user: User }) {
  const { name, email, role, status, last_login_at } = user;
  return (
    <RecordRow
      picture={<Emblem>{[...name][0]}</Emblem>}
      name={name}
      badges={
        <>
          <Badge tone={role === 'admin' ? 'warm' : ''}>{capitalize(role)}</Badge>
          {status === 'invited' && <Badge tone="good">Invited</Badge>}
          {status === 'deactivated' && <Badge tone="bad">Deactivated</Badge>}
          {user.has_totp && <Badge>Second factor</Badge>}
          {user.has_sso && <Badge>Single sign-on</Badge>}
        </>
      }
      detail={last_login_at ? `${email} · last logged in ${formatDay(last_login_at)}` : email}
    >
      <PersonMenu user={user} />
    </RecordRow>
  );
}
