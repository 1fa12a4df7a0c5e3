import './settings.css';
import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import { useState } from 'react';
import { CurrentPasswordField } from '../account/AccountFields';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Output } from '../api/types';
import { lazyPart } from '../lib/lazy';
import { saveFile } from '../lib/save';
import { CodeBlock } from '../markdown/CodeBlock';
import { Button } from '../ui/Button';
import { Dialog, FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Form } from '../ui/Form';
import { Notice } from '../ui/Notice';
import { Section } from '../ui/Page';

const QrCode = lazyPart(() => import('./QrCode'));

export function SecondFactor() {
  const { has_totp } = useMe();
  const [open, setOpen] = useState<'add' | 'remove'>();
  const close = () => setOpen(undefined);
  return (
    <Section
      title="Second factor"
      intro={
        has_totp
          ? 'On: your password also needs a code. For new recovery codes, turn it off and on again.'
          : 'Ask for a code from an authenticator app, so that your password alone cannot log in.'
      }
      action={
        <Button onClick={() => setOpen(has_totp ? 'remove' : 'add')}>
          {has_totp ? 'Turn off' : 'Turn on'}
        </Button>
      }
    >
      {open === 'add' && <Add onClose={close} />}
      {open === 'remove' && <Remove onClose={close} />}
    </Section>
  );
}

function Add({ onClose }: { onClose: () => void }) {
  const [password, setPassword] = useState('');
  const begin = useMutation({
    mutationFn: () => unwrap(api.POST('/api/me/totp', { body: { password } })),
    gcTime: 0,
  });
  return (
    <Dialog title="Add a second factor" onClose={onClose}>
      {begin.data ? (
        <Confirm {...begin.data} onClose={onClose} />
      ) : (
        <Form action={begin} submitLabel="Continue">
          <CurrentPasswordField value={password} onValue={setPassword} />
        </Form>
      )}
    </Dialog>
  );
}

function Confirm({ secret, uri, onClose }: Output<'account_add-totp'> & { onClose: () => void }) {
  const [code, setCode] = useState('');
  const confirm = useMutation({
    mutationFn: () => unwrap(api.POST('/api/me/totp/confirm', { body: { code } })),
    onSuccess: () => refresh('me'),
    gcTime: 0,
  });
  if (confirm.data) return <RecoveryCodes codes={confirm.data.recovery_codes} onClose={onClose} />;
  return (
    <Form action={confirm} submitLabel="Confirm">
      <p className="soft">
        Scan this with any authenticator app, or <a href={uri}>open it in one on this device</a>.
      </p>
      <div className="qr-code">
        <QrCode text={uri} label="QR code of the key" />
      </div>
      <CodeBlock caption="Or type this key into the app" copyLabel="Copy key" code={secret} />
      <TextField
        label="Code"
        hint="The six digits that the app then shows."
        inputMode="numeric"
        autoComplete="one-time-code"
        required
        value={code}
        onValue={setCode}
      />
    </Form>
  );
}

function RecoveryCodes({ codes, onClose }: { codes: string[]; onClose: () => void }) {
  const text = codes.join('\n');
  const save = () => saveFile('covey-recovery-codes.txt', new Blob([text, '\n']));
  return (
    <div className="stack">
      <Notice tone="success">
        It is on. If you lose the app, each of these codes logs you in once. Keep them safe: they
        are not shown again.
      </Notice>
      <CodeBlock caption="Recovery codes" copyLabel="Copy codes" code={text} />
      <div className="row end">
        <Button icon={Download} onClick={save}>
          Save as a file
        </Button>
        <Button tone="primary" onClick={onClose}>
          Done
        </Button>
      </div>
    </div>
  );
}

function Remove({ onClose }: { onClose: () => void }) {
  const [password, setPassword] = useState('');

  async function remove() {
    await unwrap(api.POST('/api/me/totp/remove', { body: { password } }));
    await refresh('me');
  }

  return (
    <FormDialog
      danger
      title="Turn off your second factor?"
      submitLabel="Turn off"
      onSubmit={remove}
      onClose={onClose}
    >
      <p className="soft">Your password alone will log you in. Your recovery codes end too.</p>
      <CurrentPasswordField value={password} onValue={setPassword} />
    </FormDialog>
  );
}
