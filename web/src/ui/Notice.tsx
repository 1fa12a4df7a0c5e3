import './notice.css';
import { CircleAlert, CircleCheck, Info, X } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useIsOver } from '../api/outage';
import { capitalize } from '../lib/format';
import { Store, useStore } from '../lib/store';
import { IconButton } from './Button';
import { Prose } from './Prose';

const icons = { info: Info, success: CircleCheck, error: CircleAlert };

interface Props {
  tone?: keyof typeof icons;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = 'info', action, children }: Props) {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

/** A path or an address at its start keeps its case, since another case is another name. */
const sentenceOf = ({ message }: Error) =>
  /^\S*[./]\S/.test(message) ? message : capitalize(message);

interface ErrorProps {
  error: Error | null;
  lead?: string;
  action?: ReactNode;
}

export function ErrorNotice({ error, lead, action }: ErrorProps) {
  const over = useIsOver(error);
  return (
    error && (
      <Notice tone={over ? 'info' : 'error'} action={action}>
        {lead && <strong>{lead} </strong>}
        {over ? 'Covey is back, so you can try again.' : <Prose text={sentenceOf(error)} />}
      </Notice>
    )
  );
}

const current = new Store<{ tone: Props['tone']; text: string; error?: Error } | null>(null);

export const toast = (text: string) => current.set({ tone: 'success', text });
export const toastError = (error: Error) =>
  current.set({ tone: 'error', text: sentenceOf(error), error });

/** Shows the latest toast. An error stays until it is dismissed, or its outage is over. */
export function Toaster() {
  const shown = useStore(current);
  const over = useIsOver(shown?.error);
  useEffect(() => {
    if (shown?.tone !== 'success') return;
    const timer = setTimeout(() => current.set(null), 3000);
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <div className="toaster" aria-live="polite">
      {shown && !over && (
        <Notice
          tone={shown.tone}
          action={<IconButton small label="Dismiss" icon={X} onClick={() => current.set(null)} />}
        >
          {shown.text}
        </Notice>
      )}
    </div>
  );
}
