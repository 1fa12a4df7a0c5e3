import * as Popover from '@radix-ui/react-popover';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, byId, unwrap } from '../api/client';
import type { Chat } from '../api/types';
import { Button } from '../ui/Button';
import { toastError } from '../ui/Notice';
import { isContextKnown } from './Meters';
import { useChatRights } from './rights';

interface Props {
  chat: Chat;
  percent: number | null;
  cost: string;
  trigger: ReactNode;
}

/** It is loaded by the first click on its trigger, and so starts open. */
export default function MetersPopover({ chat, percent, cost, trigger }: Props) {
  const [open, setOpen] = useState(true);
  const compact = useMutation({
    mutationFn: () => unwrap(api.POST('/api/chats/{id}/compactions', byId(chat.id))),
    onSuccess: () => setOpen(false),
    onError: toastError,
  });
  const canCompact = useChatRights().canSend && chat.context_used > 0;

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>{trigger}</Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup meters stack"
          aria-label="Context and cost"
          sideOffset={6}
          collisionPadding={8}
        >
          <div hidden={!isContextKnown(chat)}>
            <strong>Context</strong>
            <p>
              {chat.context_used.toLocaleString()}
              {chat.context_tokens !== null && ` of ${chat.context_tokens.toLocaleString()}`} tokens
            </p>
            <p className="hint">
              {percent === null
                ? 'Enter this model’s context window under Providers to see how full it is.'
                : 'How much of what the model can read at once this chat takes up. At 80%, older messages are summarised to make room. Nothing is deleted.'}
            </p>
          </div>
          {canCompact && (
            <Button small busy={compact.isPending} onClick={() => compact.mutate()}>
              Summarise now
            </Button>
          )}
          <div>
            <strong>Cost so far</strong>
            <p>{cost}</p>
            {chat.unpriced && (
              <p className="hint">
                Some replies came from a model with no known price. Enter prices under Providers to
                count later ones.
              </p>
            )}
          </div>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
