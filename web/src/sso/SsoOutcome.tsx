import { useQuery } from '@tanstack/react-query';
import { Redirect } from 'wouter';
import { LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Empty } from '../ui/Page';
import { NO_CAUSE, useHasFailed } from './failure';
import { offerQuery } from './queries';

/** What /login shows to someone who is logged in, such as an admin who is trying the settings. */
export default function SsoOutcome() {
  const offer = useQuery(offerQuery);
  const hasFailed = useHasFailed();
  if (!hasFailed) return <Redirect to="/" replace />;
  return (
    <Loaded query={offer}>
      {({ failure }) => (
        <Empty
          as="h1"
          title="Single sign-on failed"
          intro={failure ?? NO_CAUSE}
          action={<LinkButton href="/">Go to the start</LinkButton>}
        />
      )}
    </Loaded>
  );
}
