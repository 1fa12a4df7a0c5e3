import './overlay.css';
import * as Radix from '@radix-ui/react-dialog';
import { useMutation } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from './Button';
import { Form } from './Form';

interface Props {
  title: string;
  kind?: 'box' | 'wide' | 'drawer';
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, kind = 'box', onClose, children }: Props) {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        {/* Radix's own overlay adds a style element, which the content security policy refuses. */}
        <div className="backdrop">
          <Radix.Content
            className={`dialog ${kind}`}
            aria-describedby={undefined}
            onCloseAutoFocus={(event) => {
              event.preventDefault();
              if (opener instanceof HTMLElement && document.activeElement === document.body)
                opener.focus();
            }}
          >
            <Radix.Title className={kind === 'drawer' ? 'unseen' : 'dialog-title'}>
              {title}
            </Radix.Title>
            {children}
            <IconButton className="dialog-close" label="Close" icon={X} onClick={onClose} />
          </Radix.Content>
        </div>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface FormDialogProps extends Props {
  submitLabel: string;
  danger?: boolean;
  onSubmit: () => Promise<unknown>;
}

/** A dialog that closes once `onSubmit` succeeds, and otherwise shows why it did not. */
export function FormDialog({
  submitLabel,
  danger,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps) {
  const action = useMutation({ mutationFn: () => onSubmit(), onSuccess: dialog.onClose });
  return (
    <Dialog {...dialog}>
      <Form
        action={action}
        submitLabel={submitLabel}
        danger={danger}
        buttons={<Button onClick={dialog.onClose}>Cancel</Button>}
      >
        {children}
      </Form>
    </Dialog>
  );
}
