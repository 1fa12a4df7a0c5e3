import './connectors.css';
import { useQuery } from '@tanstack/react-query';
import { MessagesSquare, Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { useCanWrite } from '../account/me';
import type { Connector } from '../api/types';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { describeHealth, StatusBadge } from './Health';
import { NewConnector } from './NewConnector';
import { connectorsQuery, platformsQuery, usePlatformLabel } from './queries';

const anyOf = new Intl.ListFormat('en-GB', { type: 'disjunction' });

export default function Connectors() {
  const connectors = useQuery(connectorsQuery);
  const platforms = useQuery(platformsQuery).data;
  const places = platforms ? anyOf.format(platforms.map(({ label }) => label)) : 'a chat platform';
  const [adding, setAdding] = useState(false);
  const canWrite = useCanWrite();
  const add = canWrite && (
    <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
      Add connector
    </Button>
  );
  return (
    <Page
      title="Connectors"
      intro="Your agents, where your team already talks."
      action={!!connectors.data?.length && add}
    >
      <Loaded query={connectors}>
        {(all) =>
          all.length === 0 ? (
            <Empty
              title="You manage no connectors"
              intro={`A connector puts an agent on ${places}. Nobody can talk to it until they are let in.`}
              action={add}
            />
          ) : (
            <ul className="records">
              {all.map((connector) => (
                <ConnectorRow key={connector.id} connector={connector} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {canWrite && (
        <p className="hint connectors-foot">
          Did a bot send you a pairing code? <Link href="/pair">Link your account</Link>.
        </p>
      )}
      {adding && <NewConnector onClose={() => setAdding(false)} />}
    </Page>
  );
}

function ConnectorRow({ connector }: { connector: Connector }) {
  const label = usePlatformLabel(connector.kind);
  return (
    <RecordRow
      icon={MessagesSquare}
      name={connector.name}
      badges={<StatusBadge connector={connector} />}
      detail={`${label} · ${describeHealth(connector)}`}
    >
      <OpenButton
        href={`/connectors/${connector.id}`}
        name={connector.name}
        label={connector.status === 'incomplete' ? 'Set up' : 'Open'}
      />
    </RecordRow>
  );
}
