import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, itemsOf, unwrap } from '../api/client';
import type { Webhook, WebhookReceipt } from '../api/types';
import { RunLinks } from '../autonomy/RunLinks';
import { capitalize, formatMoment } from '../lib/format';
import { Button } from '../ui/Button';
import { Missing } from '../ui/Found';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Notice } from '../ui/Notice';
import { Badge, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { EndpointPage, RemoveButton, RotateButton } from './parts';
import { HOME, receiptsQuery, webhooksQuery } from './queries';
import { Address, EditWebhook } from './WebhookForm';

export default function WebhookPage({ id }: { id: string }) {
  return (
    <Loaded query={useQuery(webhooksQuery)}>
      {(all) => {
        const webhook = all.find((other) => other.id === id);
        return webhook ? <Details webhook={webhook} /> : <Missing noun="webhook" list={HOME} />;
      }}
    </Loaded>
  );
}

function Details({ webhook }: { webhook: Webhook }) {
  const { id, name, forged_at, received_at } = webhook;
  const [editing, setEditing] = useState(false);
  const mayBeMistyped =
    forged_at && (!received_at || Date.parse(forged_at) > Date.parse(received_at));

  async function enable(enabled: boolean) {
    await unwrap(api.PATCH('/api/webhooks/{id}', { ...byId(id), body: { enabled } }));
    await refresh('webhooks');
  }

  return (
    <EndpointPage endpoint={webhook} onEnable={enable}>
      {mayBeMistyped && (
        <Notice>
          A request came with a wrong signature or time ({formatMoment(forged_at)}). If it was your
          sender’s, check its secret and its clock.
        </Notice>
      )}
      <Section title="Address">
        <Address {...webhook} />
        {useCanWrite() && (
          <div className="row end wrap">
            <RemoveButton
              name={name}
              onDelete={() => unwrap(api.DELETE('/api/webhooks/{id}', byId(id)))}
            >
              Its address stops working. The chats that it started stay.
            </RemoveButton>
            <RotateButton
              onRotate={(body) =>
                unwrap(api.POST('/api/webhooks/{id}/rotate', { ...byId(id), body }))
              }
            />
            <Button onClick={() => setEditing(true)}>Edit</Button>
          </div>
        )}
      </Section>
      <Receipts id={id} />
      {editing && <EditWebhook webhook={webhook} onClose={() => setEditing(false)} />}
    </EndpointPage>
  );
}

function Receipts({ id }: { id: string }) {
  const query = useInfiniteQuery(receiptsQuery(id));
  const receipts = itemsOf(query.data);
  return (
    <Section title="Requests" intro="Each one that starts a run has a chat of its own.">
      <Loaded query={query}>
        {() =>
          receipts.length > 0 ? (
            <ul className="records">
              {receipts.map((receipt) => (
                <ReceiptRow key={receipt.id} {...receipt} />
              ))}
            </ul>
          ) : (
            <p className="hint">Nothing has come yet.</p>
          )
        }
      </Loaded>
      <MoreButton query={query}>Show older requests</MoreButton>
    </Section>
  );
}

const TONES: Record<string, 'good' | 'warm' | 'bad' | undefined> = {
  completed: 'good',
  waiting: 'warm',
  failed: 'bad',
  refused: 'bad',
};

function ReceiptRow(receipt: WebhookReceipt) {
  const { event, outcome, run_status, reason, created_at } = receipt;
  const state = run_status ?? outcome;
  return (
    <RecordRow
      name={event || 'Unnamed event'}
      badges={<Badge tone={TONES[state]}>{capitalize(state)}</Badge>}
      detail={[formatMoment(created_at), reason].filter(Boolean).join(' · ')}
    >
      <RunLinks {...receipt} />
    </RecordRow>
  );
}
