import type { SkillSummary } from '../api/types';
import { useProjectName } from '../projects/queries';
import { Badge } from '../ui/Page';

const SCOPES = { private: 'Private', project: 'Project', team: 'Team', shipped: 'Built in' };

export function SkillBadges({ skill }: { skill: SkillSummary }) {
  const project = useProjectName(skill.project_id);
  if (skill.status === 'draft') return <Badge tone="warm">Draft to review</Badge>;
  return (
    <>
      <Badge>{project ?? SCOPES[skill.scope]}</Badge>
      {skill.extension_id && <Badge>From an extension</Badge>}
      {!skill.on_demand && <Badge>Only by name</Badge>}
    </>
  );
}
