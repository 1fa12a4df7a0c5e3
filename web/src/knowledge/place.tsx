// Who a document or a page is for. A place is `private`, `team` or a project's id.
import { useQuery } from '@tanstack/react-query';
import { projectsQuery } from '../projects/queries';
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
  value: string;
  onValue: (place: string) => void;
  offersTeam: boolean;
}

export function PlaceField({ label = 'Who it is for', offersTeam, ...bound }: Props) {
  const projects = useQuery(projectsQuery).data?.filter(({ access }) => access !== 'view');
  return (
    <SelectField label={label} {...bound}>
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
  const project = useQuery(projectsQuery).data?.find(({ id }) => id === project_id);
  if (scope === 'private') return null;
  return <Badge>{scope === 'team' ? 'Team' : (project?.name ?? 'Project')}</Badge>;
}
