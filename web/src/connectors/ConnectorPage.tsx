import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Link } from 'wouter';
import { useCanWrite } from '../account/me';
import { itemsOf } from '../api/client';
import { chatTitle } from '../chat/queries';
import { formatMoment } from '../lib/format';
import { Found } from '../ui/Found';
import { MoreButton } from '../ui/MoreButton';
import { Page, Section } from '../ui/Page';
import { PowerButton } from '../ui/PowerButton';
import { ConnectorSettings } from './ConnectorSettings';
import { Deliveries } from './Deliveries';
import { HealthLine } from './Health';
import { connectorQuery, groupChatsQuery, updateConnector } from './queries';
import { Senders } from './Senders';
import { SetUp } from './SetUp';

export default function ConnectorPage({ id }: { id: string }) {
  const query = useQuery(connectorQuery(id));
  const canWrite = useCanWrite();
  return (
    <Found noun="connector" list="/connectors" query={query}>
      {(connector) => (
        <Page
          title={connector.name}
          back={{ href: '/connectors', label: 'Connectors' }}
          action={
            canWrite && (
              <PowerButton
                enabled={connector.enabled}
                onEnable={(enabled) => updateConnector(id, { enabled })}
              />
            )
          }
        >
          <HealthLine connector={connector} />
          {canWrite && <SetUp connector={connector} />}
          {connector.status !== 'incomplete' && (
            <>
              <Senders connector={connector} />
              <GroupChats connectorId={id} />
              <Deliveries connectorId={id} />
            </>
          )}
          {canWrite && <ConnectorSettings connector={connector} />}
        </Page>
      )}
    </Found>
  );
}

function GroupChats({ connectorId }: { connectorId: string }) {
  const query = useInfiniteQuery(groupChatsQuery(connectorId));
  const chats = itemsOf(query.data);
  if (chats.length === 0) return null;
  return (
    <Section
      title="Group chats"
      intro="One for each thread or topic in which the bot has answered."
    >
      <ul className="stack tight">
        {chats.map((chat) => (
          <li key={chat.id} className="row">
            <Link className="grow truncate" href={`/chats/${chat.id}`}>
              {chatTitle(chat)}
            </Link>
            <span className="hint">{formatMoment(chat.updated_at)}</span>
          </li>
        ))}
      </ul>
      <MoreButton query={query}>Show older chats</MoreButton>
    </Section>
  );
}
