// Under an agent's call in a chat: the way to the terminal in which it runs.
import { useQuery } from '@tanstack/react-query';
import { PanelRight } from 'lucide-react';
import { useParams } from 'wouter';
import { chatQuery } from '../../chat/queries';
import { Button } from '../../ui/Button';
import { useFolderOf } from '../frame/folder';
import { useKept } from '../frame/kept';
import { workspaceOpen } from '../frame/open';

/** Without an id, which a new terminal's call lacks until it ends, the newest shows. */
export default function ShowTerminal({ id }: { id: unknown }) {
  const { id: chatId = '' } = useParams<{ id?: string }>();
  const folder = useFolderOf(useQuery(chatQuery(chatId)).data);
  return (
    folder?.isProject && (
      <Opener folderId={folder.folderId} id={typeof id === 'string' ? id : undefined} />
    )
  );
}

function Opener({ folderId, id }: { folderId: string; id: string | undefined }) {
  const [, showTab] = useKept<string | undefined>(folderId, 'tab', undefined);
  const [, choose] = useKept<string | undefined>(folderId, 'terminal', undefined);

  function show() {
    choose(id);
    showTab('Terminals');
    workspaceOpen.set(true);
  }

  return (
    <div className="call-files">
      <Button small icon={PanelRight} onClick={show}>
        Show terminal
      </Button>
    </div>
  );
}
