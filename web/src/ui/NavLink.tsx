import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';

interface Props {
  href: string;
  /** Other pages that it stands for. */
  also?: string | string[];
  onClick?: () => void;
  children: ReactNode;
}

/** A link of the sidebar, marked while its page or one below it is shown. */
export function NavLink({ also, ...props }: Props) {
  const [path] = useLocation();
  const current = [props.href, also ?? []].flat().some((page) => `${path}/`.startsWith(`${page}/`));
  return <Link className="nav-link" aria-current={current ? 'page' : undefined} {...props} />;
}
