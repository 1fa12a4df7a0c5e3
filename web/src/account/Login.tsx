import { useMutation } from '@tanstack/react-query';
import { api, unwrap } from '../api/client';
import { ApiError } from '../api/error';
import { useFields } from '../lib/hooks';
import { SsoButton } from '../sso/SsoButton';
import { Button } from '../ui/Button';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Notice } from '../ui/Notice';
import { Disclosure, Doorway } from '../ui/Page';
import { CodeStep } from './CodeStep';
import { enterAs } from './me';

/** `expiredEmail` is whose login ended while the app was open. */
export default function Login({ expiredEmail }: { expiredEmail?: string }) {
  const { values, bind } = useFields({ email: expiredEmail ?? '', password: '' });
  const login = useMutation({
    mutationFn: () => unwrap(api.POST('/api/login', { body: values })),
    onSuccess: enterAs,
  });

  if (login.error instanceof ApiError && login.error.type === '/problems/code-required') {
    const back = <Button onClick={login.reset}>Back</Button>;
    return <CodeStep credentials={values} onEnter={enterAs} buttons={back} />;
  }
  return (
    <Doorway title="Log in" intro="No account yet? Ask an admin to invite you.">
      {expiredEmail && <Notice>Your login has ended. Log in to carry on where you were.</Notice>}
      <SsoButton />
      <Form action={login} submitLabel="Log in">
        <TextField
          label="Email"
          type="email"
          autoComplete="username"
          required
          autoFocus
          {...bind('email')}
        />
        <TextField
          label="Password"
          type="password"
          autoComplete="current-password"
          required
          {...bind('password')}
        />
      </Form>
      <Disclosure summary="Cannot log in?">
        <p className="hint">
          Ask an admin for a reset link. If you are the only admin, run{' '}
          <code>covey reset-link</code> with your email address on Covey’s server.
        </p>
      </Disclosure>
    </Doorway>
  );
}
