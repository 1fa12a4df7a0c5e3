import './connectors.css';
import { useInfiniteQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import type { Delivery } from '../api/types';
import { capitalize, formatMoment } from '../lib/format';
import { LinkButton } from '../ui/Button';
import { SelectField } from '../ui/Field';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Badge, Section } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { deliveriesQuery } from './queries';
import { RetryButton } from './RetryButton';
import { DELIVERY_STATUSES } from './statuses';

export function Deliveries({ connectorId }: { connectorId: string }) {
  const [status, setStatus] = useState<Delivery['status'] | ''>('');
  const query = useInfiniteQuery(deliveriesQuery(connectorId, status || undefined));
  const deliveries = itemsOf(query.data);
  return (
    <Section title="Deliveries" intro="The last 30 days. Their text is not shown here.">
      {(status || deliveries.length > 0 || query.isPending) && (
        <SelectField label="Show" value={status} onValue={setStatus}>
          <option value="">All</option>
          {Object.entries(DELIVERY_STATUSES).map(([value, { name }]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </SelectField>
      )}
      <Loaded query={query}>
        {() =>
          deliveries.length > 0 ? (
            <ul className="records deliveries">
              {deliveries.map((delivery) => (
                <DeliveryRow key={delivery.id} delivery={delivery} />
              ))}
            </ul>
          ) : (
            <p className="hint">
              {status ? 'There are none of those.' : 'Nothing has gone out yet.'}
            </p>
          )
        }
      </Loaded>
      <MoreButton query={query}>Show older deliveries</MoreButton>
    </Section>
  );
}

function DeliveryRow({ delivery }: { delivery: Delivery }) {
  const { kind, status, error, created_at, due_at, chat_id } = delivery;
  const nextTry = error && due_at && `Next try: ${formatMoment(due_at)}`;
  return (
    <RecordRow
      name={delivery.event ?? capitalize(kind)}
      badges={<Badge tone={DELIVERY_STATUSES[status].tone}>{DELIVERY_STATUSES[status].name}</Badge>}
      detail={[formatMoment(created_at), error, nextTry].filter(Boolean).join(' · ')}
    >
      {useCanWrite() && <RetryButton delivery={delivery} />}
      {chat_id && (
        <LinkButton small tone="quiet" href={`/chats/${chat_id}`}>
          Open chat
        </LinkButton>
      )}
    </RecordRow>
  );
}
