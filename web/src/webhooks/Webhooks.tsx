import { useQuery } from '@tanstack/react-query';
import { ArrowDownToLine, ArrowUpFromLine, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCanWrite } from '../account/me';
import { formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Page, Section } from '../ui/Page';
import { Emblem, OpenButton, RecordRow } from '../ui/Record';
import { type Endpoint, StateBadge } from './parts';
import { HOME, subscriptionsQuery, webhooksQuery } from './queries';
import { NewSubscription } from './SubscriptionForm';
import { NewWebhook, SCHEMES } from './WebhookForm';

export default function Webhooks() {
  return (
    <Page title="Webhooks" intro="Let other programs start your agents, and hear what they did.">
      <Inbound />
      <Outbound />
    </Page>
  );
}

function Inbound() {
  const query = useQuery(webhooksQuery);
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Inbound"
      intro="A signed request, from GitHub or elsewhere, starts a run."
      action={
        useCanWrite() && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            New inbound webhook
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((webhook) => (
                <Row
                  key={webhook.id}
                  endpoint={webhook}
                  href={`${HOME}/in/${webhook.id}`}
                  icon={<ArrowDownToLine />}
                >
                  {SCHEMES[webhook.scheme]} ·{' '}
                  {webhook.received_at
                    ? `last called ${formatMoment(webhook.received_at)}`
                    : 'not called yet'}
                </Row>
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && <NewWebhook onClose={() => setAdding(false)} />}
    </Section>
  );
}

function Outbound() {
  const query = useQuery(subscriptionsQuery);
  const [adding, setAdding] = useState(false);
  return (
    <Section
      title="Outbound"
      intro="Covey posts your events, signed, to an address."
      action={
        useCanWrite() && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            New outbound webhook
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(all) =>
          all.length > 0 && (
            <ul className="records">
              {all.map((subscription) => (
                <Row
                  key={subscription.id}
                  endpoint={subscription}
                  href={`${HOME}/out/${subscription.id}`}
                  icon={<ArrowUpFromLine />}
                >
                  {subscription.events.join(', ')}
                </Row>
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && <NewSubscription onClose={() => setAdding(false)} />}
    </Section>
  );
}

interface RowProps {
  endpoint: Endpoint;
  href: string;
  icon: ReactNode;
  children: ReactNode;
}

function Row({ endpoint, href, icon, children }: RowProps) {
  return (
    <RecordRow
      picture={<Emblem>{icon}</Emblem>}
      name={endpoint.name}
      badges={<StateBadge {...endpoint} />}
      detail={children}
    >
      <OpenButton href={href} name={endpoint.name} />
    </RecordRow>
  );
}
