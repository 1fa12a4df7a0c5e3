// The dialogs that end in a link for the admin to pass on.
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, byId, unwrap } from '../api/client';
import { userFields } from '../api/fields';
import type { LinkedUser, User } from '../api/types';
import { formatMoment } from '../lib/format';
import { useFields } from '../lib/hooks';
import { CodeBlock } from '../markdown/CodeBlock';
import { Button } from '../ui/Button';
import { Dialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { LocalOnly } from '../ui/LocalOnly';
import { Notice } from '../ui/Notice';
import { refreshPeople } from './queries';
import { RoleField } from './RoleField';

export function Invite({ onClose }: { onClose: () => void }) {
  const { values, bind } = useFields({
    email: '',
    name: '',
    role: userFields.role.default as User['role'],
  });
  const body = { ...values, name: values.name.trim() || undefined };
  return (
    <LinkDialog
      title="Invite a person"
      makeLink={() => unwrap(api.POST('/api/invitations', { body }))}
      onClose={onClose}
    >
      <TextField label="Email" type="email" autoComplete="off" required {...bind('email')} />
      <TextField
        label="Name"
        hint="Optional. They can change it as they join."
        autoComplete="off"
        {...bind('name')}
      />
      <RoleField {...bind('role')} />
    </LinkDialog>
  );
}

export function NewLink({ user, onClose }: { user: User; onClose: () => void }) {
  const isNew = user.status === 'invited';
  return (
    <LinkDialog
      title={isNew ? `Invite ${user.name} again` : `Reset link for ${user.name}`}
      makeLink={() => unwrap(api.POST('/api/users/{id}/reset-link', byId(user.id)))}
      onClose={onClose}
    >
      <p className="soft">
        {isNew
          ? 'Their earlier link stops working.'
          : 'Whoever opens the link chooses this account’s password, which ends its logins and API tokens. The person is notified that you made it.'}
      </p>
    </LinkDialog>
  );
}

interface Props {
  title: string;
  makeLink: () => Promise<LinkedUser>;
  onClose: () => void;
  children: ReactNode;
}

function LinkDialog({ title, makeLink, onClose, children }: Props) {
  const make = useMutation({ mutationFn: () => makeLink(), onSuccess: refreshPeople, gcTime: 0 });
  return (
    <Dialog title={title} onClose={onClose}>
      {make.data ? (
        <div className="stack">
          <Notice>
            Covey sends no email, so pass this on to {make.data.email} yourself. It is not shown
            again.
          </Notice>
          <CodeBlock
            caption={`Works once, until ${formatMoment(make.data.expires_at)}`}
            copyLabel="Copy link"
            code={location.origin + make.data.link_path}
          />
          <LocalOnly />
          <div className="row end">
            <Button tone="primary" onClick={onClose}>
              Done
            </Button>
          </div>
        </div>
      ) : (
        <Form
          action={make}
          submitLabel="Make link"
          buttons={<Button onClick={onClose}>Cancel</Button>}
        >
          {children}
        </Form>
      )}
    </Dialog>
  );
}
