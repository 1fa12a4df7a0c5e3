import { useQuery } from '@tanstack/react-query';
import { projectsQuery } from '../projects/queries';
import { NamedOptions, SelectField, type Bound } from '../ui/Field';

/** The value is empty for the person's own folder. */
export function ProjectField(field: Bound) {
  const projects = useQuery(projectsQuery).data;
  return (
    <SelectField label="Project" hint="The folder that it works in." {...field}>
      <option value="">Your own folder</option>
      <NamedOptions of={projects} />
    </SelectField>
  );
}
