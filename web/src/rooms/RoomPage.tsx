import '../chat/chat.css';
import '../chat/transcript/transcript.css';
import './rooms.css';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { ArrowDown } from 'lucide-react';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import { hasStatus } from '../api/error';
import type { Room, RoomMessage } from '../api/types';
import { useStickyScroll } from '../chat/transcript/useStickyScroll';
import { useTitle } from '../lib/hooks';
import { IconButton, LinkButton } from '../ui/Button';
import { Loaded } from '../ui/Loaded';
import { MoreButton } from '../ui/MoreButton';
import { Empty } from '../ui/Page';
import { Answers } from './Answers';
import { MessageView } from './MessageView';
import { messagesQuery, roomQuery } from './queries';
import { RoomComposer } from './RoomComposer';
import { RoomHeader } from './RoomHeader';

export default function RoomPage({ id }: { id: string }) {
  const room = useQuery(roomQuery(id));
  useTitle(room.data?.name ?? 'Room');
  if (hasStatus(room.error, 404))
    return (
      <Empty
        as="h1"
        title="No such room"
        intro="It may have been deleted, or you may not be in it."
        action={<LinkButton href="/rooms">See your rooms</LinkButton>}
      />
    );
  return <Loaded query={room}>{(room) => <Conversation room={room} />}</Loaded>;
}

function Conversation({ room }: { room: Room }) {
  const canWrite = useCanWrite();
  const pages = useInfiniteQuery(messagesQuery(room.id));
  const { attach, atBottom, toBottom } = useStickyScroll();
  const [replyTo, setReplyTo] = useState<RoomMessage>();
  const messages = pages.data?.pages.toReversed().flatMap(({ items }) => items);
  const byNumber = new Map(messages?.map((message) => [message.number, message]));

  return (
    <div className="chat">
      <RoomHeader room={room} />
      <div className="transcript">
        <section
          ref={attach}
          className={`transcript-scroller ${atBottom ? 'stuck' : ''}`}
          aria-label="Messages"
          tabIndex={0}
        >
          <div className="turns room-messages">
            {messages && (
              <div className="turns-older">
                <MoreButton query={pages}>Earlier messages</MoreButton>
              </div>
            )}
            <Loaded query={{ data: messages, error: pages.error, refetch: pages.refetch }}>
              {(all) =>
                all.length === 0 ? (
                  <Empty
                    title="Nothing said yet"
                    intro={
                      canWrite && 'Write @ and a name to ask one agent, or @all for every one.'
                    }
                  />
                ) : (
                  all.map((message) => (
                    <MessageView
                      key={message.id}
                      roomId={room.id}
                      message={message}
                      original={byNumber.get(message.reply_to ?? 0)}
                      onReply={setReplyTo}
                    />
                  ))
                )
              }
            </Loaded>
            <Answers room={room} />
          </div>
        </section>
        {!atBottom && (
          <IconButton
            tone="plain"
            className="to-bottom"
            label="Go to the latest message"
            icon={ArrowDown}
            onClick={toBottom}
          />
        )}
      </div>
      <div className="chat-foot stack tight">
        {room.connectors.length > 0 && (
          <p className="hint">
            What you write is answered only here, not on {room.connectors.join(' or ')}.
          </p>
        )}
        {canWrite ? (
          <RoomComposer
            room={room}
            replyTo={replyTo}
            onReplyEnd={() => setReplyTo(undefined)}
            onSent={toBottom}
          />
        ) : (
          <p className="view-only hint">You can read this room, but not write in it.</p>
        )}
      </div>
    </div>
  );
}
