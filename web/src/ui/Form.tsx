import type { ReactNode } from 'react';
import { useOneAtATime } from '../lib/hooks';
import { Button } from './Button';
import { ErrorNotice } from './Notice';

interface Props {
  /** The mutation that submitting starts. */
  action: { mutateAsync: () => Promise<unknown>; isPending: boolean; error: Error | null };
  submitLabel: string;
  danger?: boolean;
  /** Shown before the submit button. */
  buttons?: ReactNode;
  children: ReactNode;
}

export function Form({ action, submitLabel, danger, buttons, children }: Props) {
  const start = useOneAtATime();
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React bubbles events out of a dialog into any form that rendered it.
        event.stopPropagation();
        start(action.mutateAsync);
      }}
    >
      {children}
      <ErrorNotice error={action.error} />
      <div className="row end wrap">
        {buttons}
        <Button type="submit" tone={danger ? 'danger' : 'primary'} busy={action.isPending}>
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
