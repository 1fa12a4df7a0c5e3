import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { AccountFields } from '../account/AccountFields';
import { refresh } from '../api/cache';
import { api, listAll, unwrap } from '../api/client';
import { userFields } from '../api/fields';
import type { User } from '../api/types';
import { capitalize } from '../lib/format';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { SelectField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { Badge, Emblem, Page, RecordRow } from '../ui/Page';

const ROLE_HINTS: Record<User['role'], string> = {
  admin: 'Can also add people, and providers for the whole team.',
  member: 'Can chat, and make agents and providers.',
  viewer: 'Can look, but not chat or change anything.',
};

export default function People() {
  const people = useQuery({
    queryKey: ['users'],
    queryFn: () => listAll((page) => api.GET('/api/users', page)),
  });
  const [adding, setAdding] = useState(false);
  return (
    <Page
      title="People"
      intro="Everyone who can log in. Their chats are private, from admins too."
      action={
        <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
          Add person
        </Button>
      }
    >
      <Loaded query={people}>
        {(all) => (
          <ul className="records">
            {all.map(({ id, name, email, role }) => (
              <RecordRow
                key={id}
                picture={<Emblem>{[...name][0]}</Emblem>}
                name={name}
                detail={email}
              >
                <Badge tone={role === 'admin' ? 'warm' : ''}>{capitalize(role)}</Badge>
              </RecordRow>
            ))}
          </ul>
        )}
      </Loaded>
      {adding && <AddPerson onClose={() => setAdding(false)} />}
    </Page>
  );
}

function AddPerson({ onClose }: { onClose: () => void }) {
  const { values, bind } = useFields({
    name: '',
    email: '',
    password: '',
    role: userFields.role.default as User['role'],
  });

  async function add() {
    await unwrap(api.POST('/api/users', { body: values }));
    await refresh('users');
  }

  return (
    <FormDialog title="Add a person" submitLabel="Add" onSubmit={add} onClose={onClose}>
      <p className="soft">
        Covey sends no email, so pass the password on yourself. They can change it in Settings.
      </p>
      <AccountFields bind={bind} />
      <SelectField label="Role" hint={ROLE_HINTS[values.role]} {...bind('role')}>
        {userFields.role.enum.map((role) => (
          <option key={role} value={role}>
            {capitalize(role)}
          </option>
        ))}
      </SelectField>
    </FormDialog>
  );
}
