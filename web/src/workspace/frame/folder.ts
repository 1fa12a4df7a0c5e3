import { useQuery } from '@tanstack/react-query';
import { useCanWrite } from '../../account/me';
import type { Chat } from '../../api/types';
import { projectsQuery } from '../../projects/queries';

/** The chat's folder, if the reader may open it: sharing a chat does not share its project. */
export function useFolderOf(chat: Chat | undefined) {
  const isWriter = useCanWrite();
  const isProject = !!chat?.project_id;
  const projects = useQuery({ ...projectsQuery, enabled: isProject }).data;
  const access = (isProject ? projects?.find(({ id }) => id === chat.project_id) : chat)?.access;
  if (!chat || !access || (access === 'view' && !isProject)) return undefined;
  const canWrite = isWriter && access !== 'view';
  return { folderId: chat.folder_id, treeId: chat.tree_id, isProject, canWrite };
}
