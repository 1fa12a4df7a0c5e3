import './extensions.css';
import { useQuery } from '@tanstack/react-query';
import { PanelTop, Puzzle } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Extension } from '../api/types';
import { Button } from '../ui/Button';
import { DeleteButton } from '../ui/DeleteButton';
import { Loaded } from '../ui/Loaded';
import { Badge, Empty, Page } from '../ui/Page';
import { RecordRow } from '../ui/Record';
import { Details } from './Details';
import { InstallButton } from './Install';
import { Panel } from './Panel';
import { extensionsQuery } from './queries';

export default function Extensions() {
  const canWrite = useCanWrite();
  const extensions = useQuery(extensionsQuery);
  return (
    <Page
      title="Extensions"
      intro="Packages that add tools, skills and panels, and can check what goes in and out of a chat. They run in the sandbox."
      action={canWrite && extensions.data && <InstallButton installed={extensions.data} />}
    >
      <Loaded query={extensions}>
        {(all) =>
          all.length > 0 ? (
            <ul className="records">
              {all.map((extension) => (
                <Row key={extension.id} extension={extension} />
              ))}
            </ul>
          ) : (
            <Empty
              title="No extensions yet"
              intro={
                <>
                  Install one from a zip or tar file, or start your own with{' '}
                  <code>covey extension new my-tools</code>.
                </>
              }
            />
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ extension }: { extension: Extension }) {
  const { id, name, version, manifest, enabled, failure } = extension;
  const [showsDetails, setShowsDetails] = useState(false);
  const [openPanel, setOpenPanel] = useState<string>();
  const panels = (useCanWrite() && enabled && manifest.panels) || [];
  const panel = panels.find((candidate) => candidate.name === openPanel);

  async function remove() {
    await unwrap(api.DELETE('/api/extensions/{id}', byId(id)));
    await refresh('extensions');
  }

  return (
    <RecordRow
      icon={Puzzle}
      name={name}
      badges={
        <>
          <span className="hint">{version}</span>
          {extension.scope === 'team' && <Badge>Team</Badge>}
          {!enabled && <Badge tone={failure ? 'bad' : ''}>Off</Badge>}
        </>
      }
      detail={
        <div className="stack">
          {failure ?? manifest.description}
          {panels.length > 0 && (
            <div className="row wrap">
              {panels.map((each) => (
                <Button
                  key={each.name}
                  small
                  icon={PanelTop}
                  onClick={() => setOpenPanel(each.name)}
                >
                  {each.title}
                </Button>
              ))}
            </div>
          )}
        </div>
      }
    >
      <Button small onClick={() => setShowsDetails(true)}>
        {extension.may_change ? 'Settings' : 'Details'}
      </Button>
      {extension.may_change && (
        <DeleteButton name={name} onDelete={remove}>
          Its tools, skills, fields and files go with it.
        </DeleteButton>
      )}
      {showsDetails && <Details extension={extension} onClose={() => setShowsDetails(false)} />}
      {panel && (
        <Panel extension={extension} panel={panel} onClose={() => setOpenPanel(undefined)} />
      )}
    </RecordRow>
  );
}
