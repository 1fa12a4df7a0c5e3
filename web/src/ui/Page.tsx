// The pieces that pages are laid out with.
import './page.css';
import { ArrowLeft, ChevronRight } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link } from 'wouter';
import { useTitle } from '../lib/hooks';
import { Flock, Logo } from './Bird';

interface Titled {
  title: string;
  intro?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

function Heading({ intro, action, children }: Omit<Titled, 'title'>) {
  return (
    <div className="heading">
      {children}
      {intro && <p className="soft">{intro}</p>}
      {action}
    </div>
  );
}

/** A new page starts at its top, and takes the focus if the control that had it is gone. */
function PageHeading({ title, intro, action }: Titled) {
  const heading = useRef<HTMLHeadingElement>(null);
  useTitle(title);
  useEffect(() => {
    scrollTo(0, 0);
    heading.current?.closest('main')?.scrollTo(0, 0);
    if (document.activeElement === document.body) heading.current?.focus();
  }, [title]);
  return (
    <Heading intro={intro} action={action}>
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
    </Heading>
  );
}

export function Page({
  back,
  children,
  ...heading
}: Titled & { back?: { href: string; label: string } }) {
  return (
    <div className="page">
      {back && (
        <Link href={back.href} className="page-back row">
          <ArrowLeft />
          {back.label}
        </Link>
      )}
      <PageHeading {...heading} />
      {children}
    </div>
  );
}

/** A page for someone who is not in the app yet. */
export function Doorway({
  wide,
  above,
  below,
  children,
  ...heading
}: Titled & { wide?: boolean; above?: ReactNode; below?: ReactNode }) {
  return (
    <main className={`doorway ${wide ? 'wide' : ''}`}>
      <Logo />
      {above}
      <div className="card stack">
        <PageHeading {...heading} />
        {children}
      </div>
      {below}
    </main>
  );
}

export function Section({ title, children, ...heading }: Titled) {
  return (
    <section className="card stack">
      <Heading {...heading}>
        <h2>{title}</h2>
      </Heading>
      {children}
    </section>
  );
}

export function Empty({ as: Tag = 'h2', title, intro, action }: Titled & { as?: 'h1' | 'h2' }) {
  return (
    <div className="empty">
      <Flock />
      <Tag>{title}</Tag>
      <p className="soft">{intro}</p>
      {action}
    </div>
  );
}

interface DisclosureProps {
  summary: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

export function Disclosure({ summary, startsOpen, children }: DisclosureProps) {
  const [open] = useState(startsOpen);
  return (
    <details
      className="disclosure"
      open={open}
      // The browser cannot point at an invalid field that is folded away.
      onInvalidCapture={(event) => (event.currentTarget.open = true)}
    >
      <summary>
        <ChevronRight />
        {summary}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}

export function Badge({
  tone = '',
  children,
}: {
  tone?: '' | 'good' | 'warm' | 'bad';
  children: ReactNode;
}) {
  return <span className={`badge ${tone}`}>{children}</span>;
}
