// What a chat's menu opens.
import { useState } from 'react';
import { useLocation } from 'wouter';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Chat } from '../api/types';
import DraftDialog from '../skills/DraftDialog';
import { DeleteDialog } from '../ui/DeleteButton';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import WorkersDialog from '../workers/WorkersDialog';
import { draftOf } from './composer/draft';
import { chatTitle, updateChat } from './queries';

export type ChatDialogName = 'rename' | 'skill' | 'workers' | 'delete';

interface Props {
  chat: Chat;
  onClose: () => void;
}

export default function ChatDialog({ name, chat, onClose }: Props & { name: ChatDialogName }) {
  switch (name) {
    case 'rename':
      return <Rename chat={chat} onClose={onClose} />;
    case 'skill':
      return <DraftDialog chatId={chat.id} onClose={onClose} />;
    case 'workers':
      return <WorkersDialog chatId={chat.id} onClose={onClose} />;
    case 'delete':
      return <Delete chat={chat} onClose={onClose} />;
  }
}

function Rename({ chat, onClose }: Props) {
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

function Delete({ chat, onClose }: Props) {
  const me = useMe();
  const [, navigate] = useLocation();

  async function remove() {
    await unwrap(api.DELETE('/api/chats/{id}', byId(chat.id)));
    draftOf(me.id, chat.id).clear();
    navigate('/', { replace: true });
    void refresh('chats');
  }

  return (
    <DeleteDialog name={chatTitle(chat)} onDelete={remove} onClose={onClose}>
      Its messages are removed for good{chat.shared && ', for everyone it is shared with'}. Branches
      made from it stay.
    </DeleteDialog>
  );
}
