import { useQuery } from '@tanstack/react-query';
import { MessageSquarePlus } from 'lucide-react';
import { useCanWrite } from '../../account/me';
import { useTitle } from '../../lib/hooks';
import { projectsQuery } from '../../projects/queries';
import { LinkButton } from '../../ui/Button';
import { Missing } from '../../ui/Found';
import { Loaded } from '../../ui/Loaded';
import { Workspace } from './Workspace';

export default function ProjectPage({ id }: { id: string }) {
  const projects = useQuery(projectsQuery);
  const project = projects.data?.find((project) => project.id === id);
  const isWriter = useCanWrite();
  useTitle(project?.name ?? 'Project');
  return (
    <Loaded query={projects}>
      {() =>
        project ? (
          <Workspace isProject folderId={id} canWrite={isWriter && project.access !== 'view'}>
            <h1 className="truncate">{project.name}</h1>
            {isWriter && (
              <LinkButton small icon={MessageSquarePlus} href={`/?project=${id}`}>
                Chat
              </LinkButton>
            )}
          </Workspace>
        ) : (
          <Missing
            noun="project"
            list="/projects"
            whyNot="It was deleted, or is not shared with you."
          />
        )
      }
    </Loaded>
  );
}
