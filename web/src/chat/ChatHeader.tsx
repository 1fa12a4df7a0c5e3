import {
  Ellipsis,
  Folder,
  GitBranch,
  MessagesSquare,
  Network,
  Pencil,
  ScrollText,
  Trash2,
} from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { Agent, Chat } from '../api/types';
import { lazyPart } from '../lib/lazy';
import { useProjectName } from '../projects/queries';
import { ShareButton } from '../sharing/ShareButton';
import { IconButton } from '../ui/Button';
import { Menu, MenuItem } from '../ui/Menu';
import { toastError } from '../ui/Notice';
import { WorkspaceButton } from '../workspace/frame/WorkspaceButton';
import { AgentMenu } from './AgentMenu';
import type { ChatDialogName } from './ChatDialog';
import { GrantsItem, GrantsMenu } from './GrantsItem';
import { Meters } from './Meters';
import { chatTitle, updateChat } from './queries';
import { useChatRights } from './rights';

const ChatDialog = lazyPart(() => import('./ChatDialog'));

export function ChatHeader({ chat, agent }: { chat: Chat; agent: Agent | undefined }) {
  const project = useProjectName(chat.project_id);
  const { canManage, canSend } = useChatRights();
  return (
    <div className="chat-header">
      <div className="grow">
        <h1 className="truncate">{chatTitle(chat)}</h1>
        {project && (
          <p className="chat-parent hint">
            <Folder role="img" aria-label="Project" />
            <span className="truncate">{project}</span>
          </p>
        )}
        {chat.connector_id && (
          <p className="chat-parent hint">
            <MessagesSquare />
            <span className="truncate">From {chat.connector_name ?? 'a deleted connector'}</span>
          </p>
        )}
        {chat.parent_id && chat.access === 'owner' && (
          <Link className="chat-parent hint" href={`/chats/${chat.parent_id}`}>
            <GitBranch />
            Open the original
          </Link>
        )}
      </div>
      <Meters chat={chat} />
      {canManage ? (
        <AgentMenu
          agent={agent}
          align="end"
          onPick={(agent_id) => void updateChat(chat.id, { agent_id }).catch(toastError)}
        />
      ) : (
        <span className="chat-agent hint truncate">{chat.agent_name}</span>
      )}
      <WorkspaceButton chat={chat} />
      <ShareButton
        subject={{ kind: 'chat', id: chat.id, name: chatTitle(chat), access: chat.access }}
        shared={chat.shared}
      />
      {canManage && <ChatMenu chat={chat} />}
      {canSend && !canManage && <GrantsMenu chatId={chat.id} />}
    </div>
  );
}

function ChatMenu({ chat }: { chat: Chat }) {
  const [open, setOpen] = useState<ChatDialogName | null>(null);
  return (
    <>
      <Menu align="end" trigger={<IconButton label="Chat options" icon={Ellipsis} />}>
        <MenuItem onSelect={() => setOpen('rename')}>
          <Pencil />
          Rename
        </MenuItem>
        <MenuItem onSelect={() => setOpen('skill')}>
          <ScrollText />
          Draft a skill
        </MenuItem>
        <MenuItem onSelect={() => setOpen('workers')}>
          <Network />
          Workers
        </MenuItem>
        <MenuItem onSelect={() => setOpen('delete')}>
          <Trash2 />
          Delete
        </MenuItem>
        <GrantsItem chatId={chat.id} />
      </Menu>
      {open && <ChatDialog name={open} chat={chat} onClose={() => setOpen(null)} />}
    </>
  );
}
