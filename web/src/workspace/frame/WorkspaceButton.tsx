import { PanelRight } from 'lucide-react';
import type { Chat } from '../../api/types';
import { useStore } from '../../lib/store';
import { IconButton } from '../../ui/Button';
import { useFolderOf } from './folder';
import { workspaceOpen } from './open';

export function WorkspaceButton({ chat }: { chat: Chat }) {
  const open = useStore(workspaceOpen);
  return (
    useFolderOf(chat) && (
      <IconButton
        label="Workspace"
        icon={PanelRight}
        aria-expanded={open}
        onClick={() => workspaceOpen.set(!open)}
      />
    )
  );
}
