import { Redirect, Route, Switch } from 'wouter';
import { lazyPage } from '../lib/lazy';
import { Tabs } from '../ui/Tabs';

const TABS = [
  { href: '/team/people', name: 'People', Page: lazyPage(() => import('./People')) },
  { href: '/team/audit', name: 'Audit log', Page: lazyPage(() => import('../audit/AuditLog')) },
  { href: '/team/sso', name: 'Single sign-on', Page: lazyPage(() => import('../sso/SsoSettings')) },
  { href: '/team/retention', name: 'Retention', Page: lazyPage(() => import('./Retention')) },
  {
    href: '/team/backends',
    name: 'Backends',
    Page: lazyPage(() => import('../backends/Backends')),
  },
  { href: '/team/backups', name: 'Backups', Page: lazyPage(() => import('../backups/Backups')) },
  { href: '/team/health', name: 'Health', Page: lazyPage(() => import('../health/Health')) },
];

/** The pages that only admins see. */
export default function Team() {
  return (
    <>
      <Tabs label="Team" tabs={TABS} />
      <Switch>
        {TABS.map(({ href, Page }) => (
          <Route key={href} path={href}>
            <Page />
          </Route>
        ))}
        <Redirect to="/team/people" replace />
      </Switch>
    </>
  );
}
