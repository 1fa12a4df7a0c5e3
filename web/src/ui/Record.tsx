import './record.css';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';

interface Props {
  icon?: LucideIcon;
  /** In place of an icon. */
  picture?: ReactNode;
  name: string;
  badges?: ReactNode;
  detail: ReactNode;
  children?: ReactNode;
}

/** One entry of a `<ul className="records">`; its children are its buttons. */
export function RecordRow({ icon: Icon, picture, name, badges, detail, children }: Props) {
  return (
    <li className="record">
      {Icon ? (
        <Emblem>
          <Icon />
        </Emblem>
      ) : (
        picture
      )}
      <div className="record-text">
        <div className="row wrap">
          <strong className="truncate">{name}</strong>
          {badges}
        </div>
        <div className="hint">{detail}</div>
      </div>
      <div className="record-buttons">{children}</div>
    </li>
  );
}

/** Leads to a row's own page. A click anywhere in the row counts as one on this. */
export function OpenButton({
  href,
  name,
  label = 'Open',
}: {
  href: string;
  name: string;
  label?: string;
}) {
  return (
    <Link href={href} className="button plain small record-opener">
      {label}
      <span className="unseen"> {name}</span>
    </Link>
  );
}

/** A round picture made of an icon or an initial. */
export function Emblem({ children }: { children: ReactNode }) {
  return (
    <span className="emblem" aria-hidden>
      {children}
    </span>
  );
}
