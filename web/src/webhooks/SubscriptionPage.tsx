import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Subscription } from '../api/types';
import { Deliveries } from '../connectors/Deliveries';
import { Button } from '../ui/Button';
import { CopyBox } from '../ui/CopyBox';
import { Missing } from '../ui/Found';
import { Loaded } from '../ui/Loaded';
import { toastError } from '../ui/Notice';
import { Section } from '../ui/Page';
import { EndpointPage, RemoveButton, RotateButton } from './parts';
import { HOME, subscriptionsQuery } from './queries';
import { EditSubscription } from './SubscriptionForm';

export default function SubscriptionPage({ id }: { id: string }) {
  return (
    <Loaded query={useQuery(subscriptionsQuery)}>
      {(all) => {
        const subscription = all.find((other) => other.id === id);
        return subscription ? (
          <Details subscription={subscription} />
        ) : (
          <Missing noun="webhook" list={HOME} />
        );
      }}
    </Loaded>
  );
}

function Details({ subscription }: { subscription: Subscription }) {
  const { id, name, url, events } = subscription;
  const [editing, setEditing] = useState(false);
  const ping = useMutation({
    mutationFn: () => unwrap(api.POST('/api/subscriptions/{id}/ping', byId(id))),
    onSuccess: () => refresh('connectors', id),
    onError: toastError,
  });

  async function enable(enabled: boolean) {
    await unwrap(api.PATCH('/api/subscriptions/{id}', { ...byId(id), body: { enabled } }));
    await refresh('subscriptions');
  }

  return (
    <EndpointPage endpoint={subscription} onEnable={enable}>
      <Section title="Address" intro={`It is sent ${events.join(', ')}.`}>
        <CopyBox label="Copy the address" text={url} />
        {useCanWrite() && (
          <div className="row end wrap">
            <RemoveButton
              name={name}
              onDelete={() => unwrap(api.DELETE('/api/subscriptions/{id}', byId(id)))}
            >
              What it has yet to deliver is dropped.
            </RemoveButton>
            <RotateButton
              onRotate={(body) =>
                unwrap(api.POST('/api/subscriptions/{id}/rotate', { ...byId(id), body }))
              }
            />
            <Button onClick={() => setEditing(true)}>Edit</Button>
            <Button tone="primary" busy={ping.isPending} onClick={() => ping.mutate()}>
              Send a test
            </Button>
          </div>
        )}
      </Section>
      <Deliveries connectorId={id} />
      {editing && (
        <EditSubscription subscription={subscription} onClose={() => setEditing(false)} />
      )}
    </EndpointPage>
  );
}
