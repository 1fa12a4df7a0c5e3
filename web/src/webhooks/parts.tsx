// What inbound and outbound webhooks have in common.
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'wouter';
import { useCanWrite } from '../account/me';
import type { Input } from '../api/types';
import { useFields } from '../lib/hooks';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { DeleteButton } from '../ui/DeleteButton';
import { Dialog } from '../ui/Dialog';
import { SelectField, TextField, type Bound } from '../ui/Field';
import { Form } from '../ui/Form';
import { Notice } from '../ui/Notice';
import { Badge, Page } from '../ui/Page';
import { PowerButton } from '../ui/PowerButton';
import { HOME } from './queries';

export interface Endpoint {
  name: string;
  enabled: boolean;
  problem: string | null;
}

export function StateBadge({ enabled, problem }: Endpoint) {
  if (!enabled) return <Badge>Off</Badge>;
  return problem && <Badge tone="bad">Needs attention</Badge>;
}

interface PageProps {
  endpoint: Endpoint;
  onEnable: (enabled: boolean) => Promise<unknown>;
  children: ReactNode;
}

export function EndpointPage({
  endpoint: { name, enabled, problem },
  onEnable,
  children,
}: PageProps) {
  return (
    <Page
      title={name}
      back={{ href: HOME, label: 'Webhooks' }}
      action={useCanWrite() && <PowerButton enabled={enabled} onEnable={onEnable} />}
    >
      {!enabled && <Notice>This webhook is turned off.</Notice>}
      {problem && <Notice tone="error">{problem}</Notice>}
      {children}
    </Page>
  );
}

export function SecretField(field: Bound) {
  return (
    <TextField
      label="Secret"
      type="password"
      autoComplete="new-password"
      hint="Leave it empty to have one made. Give one if the other side has already chosen it."
      {...field}
    />
  );
}

interface SecretProps {
  secret: string;
  onDone: () => void;
  children?: ReactNode;
}

export function SecretOnce({ secret, onDone, children }: SecretProps) {
  return (
    <div className="stack">
      <Notice>Copy the secret now. It is not shown again.</Notice>
      <CopyBox label="Copy the secret" text={secret} />
      {children}
      <div className="row end">
        <Button tone="primary" onClick={onDone}>
          Done
        </Button>
      </div>
    </div>
  );
}

type Rotate = (body: Input<'webhooks_rotate'>) => Promise<{ secret: string }>;

export function RotateButton({ onRotate }: { onRotate: Rotate }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Replace secret</Button>
      {open && <RotateDialog onRotate={onRotate} onClose={() => setOpen(false)} />}
    </>
  );
}

function RotateDialog({ onRotate, onClose }: { onRotate: Rotate; onClose: () => void }) {
  const { values, bind } = useFields({ secret: '', minutes: '0' });
  const rotate = useMutation({
    mutationFn: () =>
      onRotate({ secret: values.secret || undefined, overlap_minutes: Number(values.minutes) }),
    gcTime: 0,
  });
  return (
    <Dialog title="Replace the secret" onClose={onClose}>
      {rotate.data ? (
        <SecretOnce secret={rotate.data.secret} onDone={onClose} />
      ) : (
        <Form action={rotate} submitLabel="Replace">
          <SelectField
            label="The old one stops working"
            hint="At once, if it has leaked."
            {...bind('minutes')}
          >
            <option value="0">At once</option>
            <option value="60">In an hour</option>
            <option value="1440">In a day</option>
          </SelectField>
          <SecretField {...bind('secret')} />
        </Form>
      )}
    </Dialog>
  );
}

interface RemoveProps {
  name: string;
  onDelete: () => Promise<unknown>;
  children: ReactNode;
}

export function RemoveButton({ name, onDelete, children }: RemoveProps) {
  const [, navigate] = useLocation();

  async function remove() {
    await onDelete();
    navigate(HOME, { replace: true });
  }

  return (
    <DeleteButton label="Delete webhook" name={name} onDelete={remove}>
      {children}
    </DeleteButton>
  );
}
