import { useQuery } from '@tanstack/react-query';
import type { SkillSummary } from '../api/types';
import { projectsQuery } from '../projects/queries';
import { Badge } from '../ui/Page';

const SCOPES = { private: 'Private', project: 'Project', team: 'Team', shipped: 'Built in' };

export function SkillBadges({ skill }: { skill: SkillSummary }) {
  const projects = useQuery({ ...projectsQuery, enabled: skill.project_id !== null }).data;
  const project = projects?.find(({ id }) => id === skill.project_id);
  if (skill.status === 'draft') return <Badge tone="warm">Draft to review</Badge>;
  return (
    <>
      <Badge>{project?.name ?? SCOPES[skill.scope]}</Badge>
      {skill.extension_id && <Badge>From an extension</Badge>}
      {!skill.on_demand && <Badge>Only by name</Badge>}
    </>
  );
}
