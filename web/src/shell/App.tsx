import { useQuery } from '@tanstack/react-query';
import { lazy, Suspense, useState } from 'react';
import { Route, Switch } from 'wouter';
import { MeContext, meQuery } from '../account/me';
import { api, unwrap } from '../api/client';
import type { User } from '../api/types';
import { Boundary } from '../ui/Boundary';
import { Button } from '../ui/Button';
import { Loaded, Loading } from '../ui/Loaded';
import { Toaster } from '../ui/Notice';
import { Doorway } from '../ui/Page';
import { Shell } from './Shell';

const AccountStep = lazy(() => import('../setup/AccountStep'));
const SharedChat = lazy(() => import('../sharing/SharedChat'));
const Login = lazy(() => import('../account/Login'));
const Join = lazy(() => import('../account/Join'));
const Setup = lazy(() => import('../setup/Setup'));

export function App() {
  const me = useQuery(meQuery);
  const [lastUser, setLastUser] = useState<User>();
  if (me.data && me.data !== lastUser) setLastUser(me.data);

  return (
    <Boundary fallback={<Broken />}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/shared" component={SharedChat} />
          <Route path="/join" component={Join} />
          <Route>
            <Loaded query={me}>
              {(user) =>
                user ? (
                  <Inside key={user.id} user={user} />
                ) : (
                  <Outside expiredEmail={lastUser?.email} />
                )
              }
            </Loaded>
          </Route>
        </Switch>
      </Suspense>
      <Toaster />
    </Boundary>
  );
}

function Inside({ user }: { user: User }) {
  return (
    <MeContext value={user}>
      <Switch>
        <Route path="/setup" component={Setup} />
        <Route component={Shell} />
      </Switch>
    </MeContext>
  );
}

function Outside({ expiredEmail }: { expiredEmail?: string }) {
  const setup = useQuery({ queryKey: ['setup'], queryFn: () => unwrap(api.GET('/api/setup')) });
  return (
    <Loaded query={setup}>
      {({ needed }) => (needed ? <AccountStep /> : <Login expiredEmail={expiredEmail} />)}
    </Loaded>
  );
}

function Broken() {
  return (
    <Doorway
      title="This page did not load"
      intro="Covey may have been updated, or the connection dropped. Your drafts are kept."
    >
      <Button tone="primary" onClick={() => location.reload()}>
        Reload
      </Button>
    </Doorway>
  );
}
