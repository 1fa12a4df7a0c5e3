import type { Chat, Run } from '../api/types';
import { Notice } from '../ui/Notice';
import { useChatRights } from './rights';

/** What to know before writing in a chat. `waiting` is its run, while that waits. */
export function ChatNotes({ chat, waiting }: { chat: Chat; waiting?: Run }) {
  const { canSend, canManage } = useChatRights();
  return (
    <>
      {chat.agent_id === null && (
        <Notice>
          This chat’s agent was deleted.{' '}
          {canManage ? 'Choose another at the top to go on.' : 'Its owner can choose another.'}
        </Notice>
      )}
      {!canSend && <p className="view-only hint">You can read this chat, but not write in it.</p>}
      {canSend && chat.connector_name && (
        <p className="hint">
          What you write here is answered only here, not on {chat.connector_name}.
        </p>
      )}
      {canSend && waiting && <WaitNote run={waiting} />}
    </>
  );
}

function WaitNote({ run }: { run: Run }) {
  if (!useChatRights().isMine(run)) {
    return (
      <p className="hint">
        Sending a message ends this wait. It does not answer or approve for anyone else.
      </p>
    );
  }
  if (run.waiting_for === 'answer') return null;
  const skipped = run.waiting_for === 'approval' ? 'the call that awaits approval' : 'the wait';
  return <p className="hint">Sending a message skips {skipped}.</p>;
}
