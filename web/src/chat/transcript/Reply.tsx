import { RefreshCw } from 'lucide-react';
import { useCanWrite } from '../../account/me';
import type { Agent, Message } from '../../api/types';
import { Markdown } from '../../markdown/Markdown';
import { Avatar } from '../../ui/Bird';
import { IconButton } from '../../ui/Button';
import { CopyButton } from '../../ui/CopyButton';
import { Notice, toastError } from '../../ui/Notice';
import { Disclosure } from '../../ui/Page';
import { useBranch } from './useBranch';

export type Speaker = Pick<Agent, 'id' | 'name'>;

interface Props {
  agent: Speaker;
  /** The stored reply; absent while it streams, and if it never finished. */
  message?: Message;
  question?: Message;
  text: string;
  reasoning: string;
  streaming: boolean;
}

export function Reply({ agent, message, question, text, reasoning, streaming }: Props) {
  const canWrite = useCanWrite();
  return (
    <div className="reply" id={message && `message-${message.id}`} aria-busy={streaming}>
      <Avatar id={agent.id} size="small" />
      <div className="grow stack tight">
        <span className="unseen">{agent.name} said:</span>
        {reasoning && (
          <Disclosure summary={streaming && !text ? 'Thinking…' : 'Reasoning'}>
            <p className="reasoning">{reasoning.trim()}</p>
          </Disclosure>
        )}
        {text && <Markdown text={text} growing={streaming} />}
        {streaming && (
          <span className="typing" aria-hidden>
            <i />
            <i />
            <i />
          </span>
        )}
        {message && !text && <p className="soft">{agent.name} had nothing to add.</p>}
        {message?.truncated && (
          <Notice>The reply reached the model’s length limit. Ask it to continue.</Notice>
        )}
        {message && (
          <div className="message-tools">
            <CopyButton text={text} label="Copy reply" />
            {canWrite && question && <Regenerate question={question} />}
            <span className="hint truncate">{message.model}</span>
          </div>
        )}
      </div>
    </div>
  );
}

function Regenerate({ question }: { question: Message }) {
  const branch = useBranch(question);
  return (
    <IconButton
      small
      label="Regenerate in a new branch"
      icon={RefreshCw}
      busy={branch.isPending}
      onClick={() => branch.mutate(undefined, { onError: toastError })}
    />
  );
}
