import { lazy, Suspense } from 'react';
import { Redirect, Route, Switch } from 'wouter';
import { Loading } from '../ui/Loaded';
import { Tabs } from '../ui/Tabs';

const TABS = [
  { href: '/team/people', name: 'People', Page: lazy(() => import('./People')) },
  { href: '/team/audit', name: 'Audit log', Page: lazy(() => import('../audit/AuditLog')) },
  { href: '/team/sso', name: 'Single sign-on', Page: lazy(() => import('../sso/SsoSettings')) },
  { href: '/team/retention', name: 'Retention', Page: lazy(() => import('./Retention')) },
  { href: '/team/backends', name: 'Backends', Page: lazy(() => import('../backends/Backends')) },
  { href: '/team/backups', name: 'Backups', Page: lazy(() => import('../backups/Backups')) },
  { href: '/team/health', name: 'Health', Page: lazy(() => import('../health/Health')) },
];

/** The pages that only admins see. */
export default function Team() {
  return (
    <>
      <Tabs label="Team" tabs={TABS} />
      <Suspense fallback={<Loading />}>
        <Switch>
          {TABS.map(({ href, Page }) => (
            <Route key={href} path={href}>
              <Page />
            </Route>
          ))}
          <Redirect to="/team/people" replace />
        </Switch>
      </Suspense>
    </>
  );
}
