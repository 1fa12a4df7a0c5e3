// Who a document, page, memory or skill is for. A place is `private`, `team` or a project's id.
import { useQuery } from '@tanstack/react-query';
import { useMe } from '../account/me';
import { projectsQuery, useProjectName } from '../projects/queries';
import { SelectField } from '../ui/Field';
import { Badge } from '../ui/Page';

interface Placed {
  scope: string;
  project_id: string | null;
}

export const placeOf = ({ scope, project_id }: Placed) => project_id ?? scope;

export function scopeOf(place: string) {
  return place === 'private' || place === 'team'
    ? ({ scope: place } as const)
    : ({ scope: 'project', project_id: place } as const);
}

interface Props {
  label?: string;
  hint?: string;
  value: string;
  onValue: (place: string) => void;
  /** Otherwise only an admin is offered the whole team. */
  teamIsOpen?: boolean;
}

export function PlaceField({ label = 'Who it is for', teamIsOpen, ...field }: Props) {
  const offersTeam = useMe().role === 'admin' || teamIsOpen;
  const projects = useQuery(projectsQuery).data?.filter(({ access }) => access !== 'view');
  return (
    <SelectField label={label} {...field}>
      <option value="private">Only you</option>
      {projects?.map(({ id, name }) => (
        <option key={id} value={id}>
          Everyone in {name}
        </option>
      ))}
      {offersTeam && <option value="team">The whole team</option>}
    </SelectField>
  );
}

export function PlaceBadge({ scope, project_id }: Placed) {
  const project = useProjectName(project_id);
  if (scope === 'private') return null;
  return <Badge>{scope === 'team' ? 'Team' : (project ?? 'Project')}</Badge>;
}
