import { useQuery } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { useCanWrite } from '../../account/me';
import { projectsQuery } from '../../projects/queries';
import { IconButton } from '../../ui/Button';
import { OWN_FOLDER, workspaceOpen } from './open';
import { Workspace } from './Workspace';

export default function ChatWorkspace({ projectId }: { projectId: string }) {
  const project = useQuery(projectsQuery).data?.find(({ id }) => id === projectId);
  const mayWrite = projectId === OWN_FOLDER || (project !== undefined && project.access !== 'view');
  return (
    <Workspace key={projectId} projectId={projectId} canWrite={useCanWrite() && mayWrite}>
      <IconButton label="Close workspace" icon={X} onClick={() => workspaceOpen.set(false)} />
    </Workspace>
  );
}
