import { useMutation } from '@tanstack/react-query';
import { useLocation } from 'wouter';
import { api, byId, unwrap } from '../../api/client';
import type { Message } from '../../api/types';

/** Asks a question again in a new chat, with `text` if given, and goes there. */
export function useBranch(question: Message, text?: string) {
  const [, navigate] = useLocation();
  return useMutation({
    mutationFn: () =>
      unwrap(
        api.POST('/api/chats/{id}/branches', {
          ...byId(question.chat_id),
          body: { message_id: question.id, text },
        }),
      ),
    onSuccess: ({ chat_id }) => navigate(`/chats/${chat_id}`),
  });
}
