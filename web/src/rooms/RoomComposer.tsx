import '../chat/composer/composer.css';
import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Square, X } from 'lucide-react';
import { type KeyboardEvent, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Room, RoomMessage } from '../api/types';
import { CommandHint } from '../chat/composer/CommandHint';
import { draftOf } from '../chat/composer/draft';
import { hasKeyboard, MessageField } from '../chat/composer/MessageField';
import { useOneAtATime } from '../lib/hooks';
import { useStore } from '../lib/store';
import { IconButton } from '../ui/Button';
import { ErrorNotice, toastError } from '../ui/Notice';
import { completions } from './members';

interface Props {
  room: Room;
  replyTo?: RoomMessage;
  onReplyEnd: () => void;
  onSent: () => void;
}

export function RoomComposer({ room, replyTo, onReplyEnd, onSent }: Props) {
  const me = useMe();
  const draft = draftOf(me.id, room.id);
  const { text } = useStore(draft);
  const field = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const { start, offered } = completions(room, me.id, text.slice(0, caret));
  useEffect(() => {
    if (replyTo) field.current?.focus();
  }, [replyTo]);

  const once = useOneAtATime();
  const sending = useMutation({
    mutationFn: async () => {
      const sent = draft.get();
      const body = {
        text: sent.text.trimEnd(),
        reply_to: replyTo?.number,
        dedupe_key: sent.dedupeKey,
      };
      await unwrap(api.POST('/api/rooms/{id}/messages', { ...byId(room.id), body }));
      draft.subtract(sent);
      onReplyEnd();
      onSent();
      void refresh('rooms', room.id);
    },
  });
  const stop = useMutation({
    mutationFn: () => unwrap(api.POST('/api/rooms/{id}/stop', byId(room.id))),
    onError: toastError,
    onSuccess: () => refresh('rooms', room.id),
  });
  const canStop = room.answers.some(({ user_id }) => [user_id, room.owner_id].includes(me.id));
  const ready = text.trim() !== '';

  function submit() {
    if (ready) once(sending.mutateAsync);
  }

  function complete(mention: string) {
    const end = start + mention.length;
    flushSync(() => draft.edit({ text: text.slice(0, start) + mention + text.slice(caret) }));
    field.current?.focus();
    field.current?.setSelectionRange(end, end);
    setCaret(end);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || event.shiftKey) return;
    if (event.key === 'Escape') onReplyEnd();
    if (event.key === 'Tab' && offered[0]) {
      event.preventDefault();
      complete(offered[0].name);
    }
    if (event.key === 'Enter' && hasKeyboard) {
      event.preventDefault();
      submit();
    }
  }

  return (
    <div className="stack tight">
      <ErrorNotice error={sending.error} lead="Your message is still here." />
      <CommandHint label="Mentions" commands={offered} onPick={complete} />
      <div className="composer">
        {replyTo && (
          <div className="room-composer-row row">
            <span className="room-quote grow hint truncate">
              Reply to {replyTo.name}: {replyTo.text.slice(0, 200)}
            </span>
            <IconButton small label="Do not reply" icon={X} onClick={onReplyEnd} />
          </div>
        )}
        <MessageField
          ref={field}
          placeholder={`Message ${room.name}`}
          value={text}
          onChange={({ target }) => {
            draft.edit({ text: target.value });
            setCaret(target.selectionStart);
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
        />
        <div className="room-composer-row row">
          <span className="grow hint truncate">{text === '' && 'Type @ to mention someone'}</span>
          {canStop && (
            <IconButton
              tone="plain"
              className="stop"
              label="Stop"
              icon={Square}
              busy={stop.isPending}
              onClick={() => stop.mutate()}
            />
          )}
          <IconButton
            tone="primary"
            label="Send"
            icon={ArrowUp}
            disabled={!ready}
            busy={sending.isPending}
            onClick={submit}
          />
        </div>
      </div>
    </div>
  );
}
