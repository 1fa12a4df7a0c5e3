import './composer.css';
import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Paperclip, Square, X } from 'lucide-react';
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useRef } from 'react';
import type { Input } from '../../api/types';
import { useOneAtATime } from '../../lib/hooks';
import { useStore } from '../../lib/store';
import type { ChatPlace } from '../../skills/queries';
import { Button, IconButton } from '../../ui/Button';
import { ErrorNotice, Notice } from '../../ui/Notice';
import { AttachmentChip, UploadChip } from '../Attachment';
import { CommandHint, useCommands } from './CommandHint';
import type { Draft, DraftState } from './draft';
import { hasKeyboard, MessageField } from './MessageField';
import { useFileDrop, useUploads } from './uploads';

type Outgoing = Input<'messages_send'>;

interface Props {
  draft: Draft;
  place: ChatPlace;
  agentName: string;
  send: (message: Outgoing) => Promise<unknown>;
  onSent: () => void;
  /** Given while a reply is under way. */
  onStop?: () => void;
  stopping?: boolean;
  /** A message would wait for its turn. */
  queues?: boolean;
  /** The reply under way is to someone else, so sending cannot cut it short. */
  behindOthers?: boolean;
  /** Controls that stand beside the paperclip. */
  children?: ReactNode;
}

export function Composer({
  draft,
  place,
  agentName,
  send,
  onSent,
  onStop,
  stopping = false,
  queues,
  behindOthers,
  children,
}: Props) {
  const { text, attachments } = useStore(draft);
  const { uploads, errors, add, dismissErrors } = useUploads((file) => draft.attach(file));
  const commands = useCommands(text, place);
  const dragging = useFileDrop(add);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);

  const start = useOneAtATime();
  const sending = useMutation({
    mutationFn: async ({ sent, queue }: { sent: DraftState; queue: Outgoing['queue'] }) => {
      await send({
        text: sent.text.trimEnd(),
        attachment_ids: sent.attachments.map(({ id }) => id),
        dedupe_key: sent.dedupeKey,
        queue,
      });
      draft.subtract(sent);
      onSent();
    },
  });
  const ready = (text.trim() !== '' || attachments.length > 0) && uploads.length === 0;

  function submit(queue?: Outgoing['queue']) {
    if (!ready) return;
    dismissErrors();
    start(() => sending.mutateAsync({ sent: draft.get(), queue }));
    if (hasKeyboard) field.current?.focus();
  }

  function stop() {
    onStop?.();
    if (hasKeyboard) field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Escape' && !event.repeat && !stopping) stop();
    const completed = event.key === 'Tab' && !event.shiftKey && commands[0]?.name;
    if (completed && completed !== text) {
      event.preventDefault();
      draft.edit({ text: completed });
    }
    if (event.key !== 'Enter' || event.shiftKey || !hasKeyboard) return;
    event.preventDefault();
    submit(event.ctrlKey || event.metaKey ? 'steer' : undefined);
  }

  function onPaste({ clipboardData }: ClipboardEvent) {
    // Office programs copy a picture of the text along with it; the text is what was meant.
    const isRichText = ['text/plain', 'text/html'].every((type) =>
      clipboardData.types.includes(type),
    );
    if (clipboardData.files.length > 0 && !isRichText) add(clipboardData.files);
  }

  return (
    <div className="stack tight">
      {errors.length > 0 && (
        <Notice
          tone="error"
          action={<IconButton small label="Dismiss" icon={X} onClick={dismissErrors} />}
        >
          {errors.map((error, index) => (
            <p key={index}>{error}</p>
          ))}
        </Notice>
      )}
      <ErrorNotice error={sending.error} lead="Your message is still here." />
      <CommandHint
        commands={commands}
        onPick={(text) => {
          draft.edit({ text });
          field.current?.focus();
        }}
      />
      <div className={`composer ${dragging ? 'dragging' : ''}`}>
        {attachments.length + uploads.length > 0 && (
          <ul className="composer-files row wrap" aria-label="Attachments">
            {attachments.map((file) => (
              <AttachmentChip
                key={file.id}
                file={file}
                onRemove={() => draft.subtract({ text: '', attachments: [file] })}
              />
            ))}
            {uploads.map(({ id, name, progress, cancel }) => (
              <UploadChip key={id} name={name} progress={progress} onCancel={cancel} />
            ))}
          </ul>
        )}
        <MessageField
          ref={field}
          placeholder={dragging ? 'Drop files to attach them' : `Message ${agentName}`}
          value={text}
          onChange={(event) => draft.edit({ text: event.target.value })}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <div className="row">
          <IconButton
            label="Attach files"
            icon={Paperclip}
            onClick={() => picker.current?.click()}
          />
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              add(target.files);
              target.value = '';
            }}
          />
          {children}
          <span className="grow hint truncate">{text === '' && '/ for commands'}</span>
          {queues && !behindOthers && ready && (
            <Button
              tone="quiet"
              title="Stop this reply and any queued messages, and send (Ctrl+Enter)"
              busy={sending.isPending}
              onClick={() => submit('steer')}
            >
              Send now
            </Button>
          )}
          {onStop && (
            <IconButton
              tone="plain"
              className="stop"
              label="Stop"
              icon={Square}
              busy={stopping}
              onClick={stop}
            />
          )}
          <IconButton
            tone="primary"
            label={queues ? 'Queue' : 'Send'}
            icon={ArrowUp}
            disabled={!ready}
            busy={sending.isPending}
            onClick={() => submit()}
          />
        </div>
      </div>
    </div>
  );
}
