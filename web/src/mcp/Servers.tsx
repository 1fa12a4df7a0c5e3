import { useQuery } from '@tanstack/react-query';
import { Globe, Plus, SquareTerminal } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import type { McpServer } from '../api/types';
import { plural } from '../lib/format';
import { Button } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { OpenButton, RecordRow } from '../ui/Record';
import { HOME, serversQuery } from './queries';
import { NewServer } from './ServerForm';

export default function Servers() {
  const servers = useQuery(serversQuery);
  const [adding, setAdding] = useState(false);
  return (
    <Page
      title="MCP servers"
      intro="Give your agents the tools of other services and programs."
      action={
        useCanWrite() && (
          <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
            Add server
          </Button>
        )
      }
    >
      <Loaded query={servers}>
        {(all) =>
          all.length > 0 ? (
            <ul className="records">
              {all.map((server) => (
                <Row key={server.id} {...server} />
              ))}
            </ul>
          ) : (
            <Empty
              title="No servers yet"
              intro="Add one by its address or its command, or give agents a web browser."
            />
          )
        }
      </Loaded>
      {adding && <NewServer onClose={() => setAdding(false)} />}
    </Page>
  );
}

function Row({ id, name, description, url, scope, enabled, error, tool_count }: McpServer) {
  return (
    <RecordRow
      icon={url ? Globe : SquareTerminal}
      name={name}
      badges={
        <>
          {scope === 'team' && <Badge tone="good">Team</Badge>}
          {!enabled && <Badge>Off</Badge>}
          {enabled && error && <Badge tone="bad">Needs attention</Badge>}
        </>
      }
      detail={[plural(tool_count, 'tool'), description].filter(Boolean).join(' · ')}
    >
      <OpenButton href={`${HOME}/${id}`} name={name} />
    </RecordRow>
  );
}
