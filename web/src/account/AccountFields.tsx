import { userFields } from '../api/fields';
import { TextField, type Bound } from '../ui/Field';

export function NewPasswordField(props: Bound & { label: string }) {
  const { minLength } = userFields.password;
  return (
    <TextField
      type="password"
      autoComplete="new-password"
      required
      minLength={minLength}
      hint={`At least ${minLength} characters.`}
      {...props}
    />
  );
}

export function CurrentPasswordField(props: Bound) {
  return (
    <TextField
      label="Current password"
      type="password"
      autoComplete="current-password"
      required
      {...props}
    />
  );
}

/** What every new account needs. */
export function AccountFields({ bind }: { bind: (name: 'name' | 'email' | 'password') => Bound }) {
  return (
    <>
      <TextField label="Name" required autoFocus {...bind('name')} />
      <TextField label="Email" type="email" autoComplete="username" required {...bind('email')} />
      <NewPasswordField label="Password" {...bind('password')} />
    </>
  );
}
