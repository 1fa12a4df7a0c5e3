import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from './Button';
import { FormDialog } from './Dialog';

interface Props {
  name: string;
  onDelete: () => Promise<unknown>;
  /** What deleting it will do. */
  children: ReactNode;
}

export function DeleteDialog({
  name,
  onDelete,
  onClose,
  children,
}: Props & { onClose: () => void }) {
  return (
    <FormDialog
      danger
      title={`Delete “${name}”?`}
      submitLabel="Delete"
      onSubmit={onDelete}
      onClose={onClose}
    >
      <p className="soft">{children}</p>
    </FormDialog>
  );
}

export function DeleteButton(props: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton
        small
        label={`Delete ${props.name}`}
        icon={Trash2}
        onClick={() => setAsking(true)}
      />
      {asking && <DeleteDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
