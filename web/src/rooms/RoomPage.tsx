import '../chat/chat.css';
import '../chat/transcript/transcript.css';
import './rooms.css';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useCanWrite } from '../account/me';
import type { Room, RoomMessage } from '../api/types';
import { LatestButton } from '../chat/transcript/LatestButton';
import { useStickyScroll } from '../chat/transcript/useStickyScroll';
import { useTitle } from '../lib/hooks';
import { Found } from '../ui/Found';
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
  return (
    <Found noun="room" list="/rooms" whyNot="It was deleted, or you are not in it." query={room}>
      {(room) => <Conversation room={room} />}
    </Found>
  );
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
                      room.agents.length === 0
                        ? 'It has no agents. Its owner can add them, from the menu above.'
                        : canWrite && 'Write @ and a name to ask one agent, or @all for every one.'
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
        {!atBottom && <LatestButton onClick={toBottom} />}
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
