import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from './Button';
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

/** Without a `label` it is an icon. */
export function DeleteButton({ label, ...props }: Props & { label?: string }) {
  const [asking, setAsking] = useState(false);
  const ask = () => setAsking(true);
  return (
    <>
      {label ? (
        <Button onClick={ask}>{label}</Button>
      ) : (
        <IconButton small label={`Delete ${props.name}`} icon={Trash2} onClick={ask} />
      )}
      {asking && <DeleteDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
