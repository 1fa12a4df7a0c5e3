import { ListChecks } from 'lucide-react';
import { useState } from 'react';
import type { Chat } from '../api/types';
import { lazyPart } from '../lib/lazy';
import { MenuItem } from '../ui/Menu';
import { toastError } from '../ui/Notice';
import { ModeMenu } from './ModeMenu';
import { updateChat } from './queries';
import { useChatRights } from './rights';

const PlanDialog = lazyPart(() => import('../plans/PlanDialog'));

/** The mode of a chat that has begun, and the way from its plans to tasks. */
export function ChatMode({ chat }: { chat: Chat }) {
  const { canManage } = useChatRights();
  const [importing, setImporting] = useState(false);
  const hasBoard = chat.project_id !== null || (canManage && !chat.isolated);
  const pick = (mode: Chat['mode']) => void updateChat(chat.id, { mode }).catch(toastError);
  return (
    <>
      <ModeMenu mode={chat.mode} onPick={canManage ? pick : undefined}>
        {hasBoard && (
          <MenuItem onSelect={() => setImporting(true)}>
            <ListChecks />
            Turn a plan into tasks…
          </MenuItem>
        )}
      </ModeMenu>
      {importing && (
        <PlanDialog projectId={chat.project_id ?? undefined} onClose={() => setImporting(false)} />
      )}
    </>
  );
}
