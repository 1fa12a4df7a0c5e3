import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Route, Switch, useLocation } from 'wouter';
import { MeContext, meQuery } from '../account/me';
import { api, unwrap } from '../api/client';
import type { User } from '../api/types';
import { lazyPage } from '../lib/lazy';
import { Boundary } from '../ui/Boundary';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Toaster } from '../ui/Notice';
import { Doorway } from '../ui/Page';
import { Shell } from './Shell';

const AccountStep = lazyPage(() => import('../setup/AccountStep'));
const SharedChat = lazyPage(() => import('../sharing/SharedChat'));
const Login = lazyPage(() => import('../account/Login'));
const Join = lazyPage(() => import('../account/Join'));
const Setup = lazyPage(() => import('../setup/Setup'));

export function App() {
  const me = useQuery(meQuery);
  const [path] = useLocation();
  const [lastUser, setLastUser] = useState<User>();
  if (me.data && me.data !== lastUser) setLastUser(me.data);

  return (
    <Boundary fallback={<Broken />} retryOn={path}>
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
