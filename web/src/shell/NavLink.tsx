import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { tabRowOf } from './tabs';

interface Props {
  href: string;

  onClick?: () => void;
  children: ReactNode;
}

/** A link of the sidebar, marked while its page, a tab beside that or a page below them is shown. */
export function NavLink(props: Props) {
  const [path] = useLocation();
  const pages = [props.href, ...Object.keys(tabRowOf(props.href)?.tabs ?? {})];
  const current = pages.some((page) => `${path}/`.startsWith(`${page}/`));
  return <Link className="nav-link" aria-current={current ? 'page' : undefined} {...props} />;
}
