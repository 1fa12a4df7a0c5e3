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
import { Link, useLocation } from 'wouter';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Agent, Chat } from '../api/types';
import { lazyPart } from '../lib/lazy';
import { useProjectName } from '../projects/queries';
import { ShareButton } from '../sharing/ShareButton';
import { IconButton } from '../ui/Button';
import { DeleteDialog } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { Menu, MenuItem } from '../ui/Menu';
import { toastError } from '../ui/Notice';
import { WorkspaceButton } from '../workspace/frame/WorkspaceButton';
import { AgentMenu } from './AgentMenu';
import { draftOf } from './composer/draft';
import { GrantsItem, GrantsMenu } from './GrantsItem';
import { Meters } from './Meters';
import { chatTitle, updateChat } from './queries';
import { useChatRights } from './rights';

const DraftDialog = lazyPart(() => import('../skills/DraftDialog'));
const WorkersDialog = lazyPart(() => import('../workers/WorkersDialog'));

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
  const me = useMe();
  const [, navigate] = useLocation();
  const [open, setOpen] = useState<'rename' | 'skill' | 'workers' | 'delete' | null>(null);
  const close = () => setOpen(null);

  async function remove() {
    await unwrap(api.DELETE('/api/chats/{id}', byId(chat.id)));
    draftOf(me.id, chat.id).clear();
    navigate('/', { replace: true });
    void refresh('chats');
  }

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
      {open === 'rename' && <RenameDialog chat={chat} onClose={close} />}
      {open === 'skill' && <DraftDialog chatId={chat.id} onClose={close} />}
      {open === 'workers' && <WorkersDialog chatId={chat.id} onClose={close} />}
      {open === 'delete' && (
        <DeleteDialog name={chatTitle(chat)} onDelete={remove} onClose={close}>
          Its messages are removed for good{chat.shared && ', for everyone it is shared with'}.
          Branches made from it stay.
        </DeleteDialog>
      )}
    </>
  );
}

function RenameDialog({ chat, onClose }: { chat: Chat; onClose: () => void }) {
  const [title, setTitle] = useState(chat.title);
  return (
    <FormDialog
      title="Rename chat"
      submitLabel="Rename"
      onSubmit={() => updateChat(chat.id, { title })}
      onClose={onClose}
    >
      <TextField label="Title" required value={title} onValue={setTitle} />
    </FormDialog>
  );
}
