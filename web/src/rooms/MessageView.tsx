import { useMutation } from '@tanstack/react-query';
import { Reply, SmilePlus } from 'lucide-react';
import { memo } from 'react';
import { Link } from 'wouter';
import { useCanWrite, useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { RoomMessage } from '../api/types';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { Avatar } from '../ui/Bird';
import { Button, IconButton } from '../ui/Button';
import { Menu, MenuItem } from '../ui/Menu';
import { Notice, toastError } from '../ui/Notice';
import { Badge } from '../ui/Page';
import { Emblem } from '../ui/Record';

const OFFERED = ['👍', '👎', '❤️', '🎉', '👀', '✅'];

interface Props {
  roomId: string;
  message: RoomMessage;
  /** What it replies to, if that has been fetched. */
  original?: RoomMessage;
  onReply: (message: RoomMessage) => void;
}

export const MessageView = memo(function MessageView({
  roomId,
  message,
  original,
  onReply,
}: Props) {
  const { number, kind, name, text, agent_id, chat_id, reply_to, reactions } = message;
  const me = useMe();
  const canWrite = useCanWrite();
  const react = useMutation({
    mutationFn: (body: { emoji: string; remove?: boolean }) =>
      unwrap(api.POST('/api/rooms/{id}/reactions', { ...byId(roomId), body: { number, ...body } })),
    onError: toastError,
    onSuccess: () => refresh('rooms', roomId),
  });
  if (kind === 'notice') return <Notice>{text}</Notice>;

  return (
    <article className="room-message" aria-label={`${name}, message ${number}`}>
      {agent_id ? <Avatar id={agent_id} /> : <Emblem>{[...name][0]}</Emblem>}
      <div className="grow">
        <div className="room-byline row">
          <strong className="truncate">
            {chat_id ? (
              <Link href={`/chats/${chat_id}`} title="See what it did">
                {name}
              </Link>
            ) : (
              name
            )}
          </strong>
          {message.conversation_id && <Badge>Connector</Badge>}
          <span className="hint grow truncate">
            #{number} · {formatMoment(message.created_at)}
          </span>
          {canWrite && (
            <span className="room-actions">
              <IconButton small label="Reply" icon={Reply} onClick={() => onReply(message)} />
              <Menu align="end" trigger={<IconButton small label="React" icon={SmilePlus} />}>
                {OFFERED.map((emoji) => (
                  <MenuItem key={emoji} onSelect={() => react.mutate({ emoji })}>
                    {emoji}
                  </MenuItem>
                ))}
              </Menu>
            </span>
          )}
        </div>
        {reply_to && (
          <p className="room-quote hint truncate">
            {original
              ? `${original.name}: ${original.text.slice(0, 200)}`
              : `Reply to #${reply_to}`}
          </p>
        )}
        {kind === 'agent' ? (
          <Markdown text={text} growing={false} />
        ) : (
          <p className="room-text" dir="auto">
            {text}
          </p>
        )}
        <div className="room-reactions row wrap">
          {[...new Set(reactions.map(({ emoji }) => emoji))].map((emoji) => {
            const given = reactions.filter((reaction) => reaction.emoji === emoji);
            const isMine = given.some(({ speaker_id }) => speaker_id === me.id);
            return (
              <Button
                key={emoji}
                small
                title={given.map(({ name }) => name).join(', ')}
                aria-pressed={isMine}
                disabled={!canWrite}
                onClick={() => react.mutate({ emoji, remove: isMine })}
              >
                {emoji} {given.length}
              </Button>
            );
          })}
        </div>
      </div>
    </article>
  );
});
