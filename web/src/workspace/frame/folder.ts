import { useQuery } from '@tanstack/react-query';
import type { Chat } from '../../api/types';
import { projectsQuery } from '../../projects/queries';
import { OWN_FOLDER } from './open';

/** The chat's folder, if the reader may open it: sharing a chat does not share its project. */
export function useFolderOf(chat: Chat | undefined): string | undefined {
  const projects = useQuery({ ...projectsQuery, enabled: !!chat?.project_id }).data;
  if (chat?.project_id) return projects?.find(({ id }) => id === chat.project_id)?.id;
  return chat?.access === 'owner' && !chat.shared ? OWN_FOLDER : undefined;
}
