import './git.css';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Button } from '../../ui/Button';
import { Loaded } from '../../ui/Loaded';
import type { Place } from '../frame/tabs';
import { Branches } from './Branches';
import { Changes } from './Changes';
import { CredentialButton } from './Credentials';
import { History } from './History';
import { remoteQuery, statusQuery } from './queries';
import { RemoteButtons } from './Remote';
import { Start } from './Start';
import { TransferNotice } from './Transfer';

const VIEWS = ['Changes', 'History'] as const;

export default function GitTab(place: Place) {
  const query = useQuery(statusQuery(place.folderId));
  const remote = useQuery(remoteQuery(place.folderId)).data;
  const [view, setView] = useState<(typeof VIEWS)[number]>('Changes');
  return (
    <Loaded query={query}>
      {(status) =>
        // A clone makes its repository long before it is whole.
        !status.is_repository || (!status.commit && remote?.transfer?.kind === 'clone') ? (
          <Start {...place} transfer={remote?.transfer} />
        ) : (
          <>
            <div className="git-bar row wrap">
              <Branches {...place} status={status} />
              <span className="git-url hint truncate" title={remote?.url ?? undefined}>
                {remote?.url?.replace('https://', '')}
              </span>
              {place.canWrite && remote && (
                <RemoteButtons {...place} status={status} remote={remote} />
              )}
            </div>
            <div className="git-body stack">
              <TransferNotice {...place} transfer={remote?.transfer} />
              {place.canWrite && remote?.url && remote.transfer?.needs_credential && (
                <div className="row">
                  <CredentialButton url={remote.url} />
                </div>
              )}
              <div className="git-views row">
                {VIEWS.map((name) => (
                  <Button
                    key={name}
                    small
                    tone={name === view ? 'plain' : 'quiet'}
                    aria-pressed={name === view}
                    onClick={() => setView(name)}
                  >
                    {name}
                  </Button>
                ))}
              </div>
              <div hidden={view !== 'Changes'}>
                <Changes {...place} status={status} />
              </div>
              {view === 'History' && <History folderId={place.folderId} head={status.commit} />}
            </div>
          </>
        )
      }
    </Loaded>
  );
}
