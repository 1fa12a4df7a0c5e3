import { X } from 'lucide-react';
import { IconButton } from '../../ui/Button';
import { workspaceOpen } from './open';
import type { Place } from './tabs';
import { Workspace } from './Workspace';

export default function ChatWorkspace(folder: Place & { isProject: boolean }) {
  return (
    <Workspace key={folder.folderId} {...folder}>
      <IconButton label="Close workspace" icon={X} onClick={() => workspaceOpen.set(false)} />
    </Workspace>
  );
}
