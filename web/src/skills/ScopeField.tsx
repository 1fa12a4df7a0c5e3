import { useQuery } from '@tanstack/react-query';
import { useMe } from '../account/me';
import { projectsQuery } from '../projects/queries';
import { SelectField } from '../ui/Field';

/** The API's fields for a value of ScopeField, which is `private`, `team` or a project's id. */
export function placeOf(value: string) {
  return value === 'private' || value === 'team'
    ? ({ scope: value } as const)
    : ({ scope: 'project', project_id: value } as const);
}

export function ScopeField(field: { value: string; onValue: (value: string) => void }) {
  const projects = useQuery(projectsQuery).data?.filter(({ access }) => access !== 'view');
  const isAdmin = useMe().role === 'admin';
  return (
    <SelectField label="For" hint="A private skill is never used in a shared chat." {...field}>
      <option value="private">Only you</option>
      {projects?.map(({ id, name }) => (
        <option key={id} value={id}>
          Chats in {name}
        </option>
      ))}
      {isAdmin && <option value="team">The whole team</option>}
    </SelectField>
  );
}
