import { Link } from 'wouter';
import type { Memory } from '../api/types';
import { chatTitle } from '../chat/queries';

/** Ends a sentence about a memory's source, if the reader may see its chat. */
export function FromChat({ chat_id, chat_title }: Pick<Memory, 'chat_id' | 'chat_title'>) {
  if (!chat_id) return null;
  return (
    <>
      {' in '}
      <Link href={`/chats/${chat_id}`}>{chatTitle({ title: chat_title ?? '' })}</Link>
    </>
  );
}
