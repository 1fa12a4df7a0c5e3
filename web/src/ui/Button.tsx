import './button.css';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'wouter';

interface Look {
  tone?: 'plain' | 'primary' | 'quiet' | 'danger';
  small?: boolean;
  icon?: LucideIcon;
}

type ButtonProps = ComponentProps<'button'> &
  Look & {
    /** Given, true or false, for a button that calls the server. It takes a double click as one. */
    busy?: boolean;
  };

export function Button({
  tone = 'plain',
  small,
  icon: Icon,
  busy,
  className = '',
  onClick,
  children,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${tone} ${small ? 'small' : ''} ${className}`}
      // A busy button is not `disabled`, which would drop the keyboard's focus.
      aria-disabled={busy}
      onClick={(event) => {
        if (busy || (busy === false && event.detail > 1)) event.preventDefault();
        else onClick?.(event);
      }}
      {...rest}
    >
      {busy ? <LoaderCircle className="spinning" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = '', ...rest }: ButtonProps & { label: string }) {
  return (
    <Button
      tone="quiet"
      className={`square ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}

export function LinkButton({
  tone = 'plain',
  small,
  icon: Icon,
  href,
  children,
}: Look & { href: string; children: ReactNode }) {
  return (
    <Link href={href} className={`button ${tone} ${small ? 'small' : ''}`}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}
