import './tabs.css';
import { Link, matchRoute, Route, useLocation, useRouter } from 'wouter';
import { useMe } from '../account/me';
import { useTitle } from '../lib/hooks';
import { LinkButton } from '../ui/Button';
import { Empty } from '../ui/Page';
import { ROUTES } from './routes';
import { tabRowOf } from './tabs';

export function Pages() {
  const { role } = useMe();
  const { parser } = useRouter();
  const [address] = useLocation();
  const found = Object.entries(ROUTES).find(([path]) => matchRoute(parser, path, address)[0]);
  if (!found) return <NothingHere />;

  const [path, { View, roles }] = found;
  if (roles && !roles.includes(role)) return <NothingHere />;
  return (
    <>
      <Tabs current={path} />
      <Route<{ id?: string }> path={path}>{({ id = '' }) => <View key={id} id={id} />}</Route>
    </>
  );
}

function Tabs({ current }: { current: string }) {
  const row = tabRowOf(current);
  return (
    row && (
      <nav className="tabs" aria-label={row.label}>
        {Object.entries(row.tabs).map(([path, name]) => (
          <Link key={path} href={path} aria-current={path === current ? 'page' : undefined}>
            {name}
          </Link>
        ))}
      </nav>
    )
  );
}

function NothingHere() {
  useTitle('Nothing here');
  return (
    <Empty
      as="h1"
      title="Nothing here"
      intro="The address may be mistyped, or meant for someone with another role."
      action={<LinkButton href="/">Go to the start</LinkButton>}
    />
  );
}
