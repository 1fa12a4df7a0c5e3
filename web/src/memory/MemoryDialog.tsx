import { useQuery } from '@tanstack/react-query';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Memory } from '../api/types';
import { scopeOf } from '../knowledge/place';
import { useFields } from '../lib/hooks';
import { projectsQuery } from '../projects/queries';
import { FormDialog } from '../ui/Dialog';
import { CheckField, SelectField, TextArea } from '../ui/Field';

const MAX_LENGTH = 1000;

export function MemoryDialog({ memory, onClose }: { memory?: Memory; onClose: () => void }) {
  const me = useMe();
  const projects = useQuery(projectsQuery).data?.filter(({ access }) => access !== 'view');
  const { values, bind, edited } = useFields({
    text: memory?.text ?? '',
    place: memory?.project_id ?? memory?.scope ?? 'private',
    pinned: memory?.pinned ?? false,
  });

  async function save() {
    if (memory) {
      const { place, ...changes } = edited();
      const body = { ...changes, ...(place && scopeOf(place)) };
      await unwrap(api.PATCH('/api/memories/{id}', { ...byId(memory.id), body }));
    } else {
      const { place, ...fields } = values;
      await unwrap(api.POST('/api/memories', { body: { ...fields, ...scopeOf(place) } }));
    }
    await Promise.all([refresh('memories'), refresh('sources')]);
  }

  return (
    <FormDialog
      title={memory ? 'Edit memory' : 'New memory'}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <TextArea
        label="Text"
        hint="One fact that makes sense by itself."
        required
        maxLength={MAX_LENGTH}
        {...bind('text')}
      />
      {(!memory || memory.owner_id === me.id) && (
        <SelectField label="Recalled for" {...bind('place')}>
          <option value="private">Only you</option>
          {projects?.map(({ id, name }) => (
            <option key={id} value={id}>
              Everyone in {name}
            </option>
          ))}
          {me.role === 'admin' && <option value="team">The whole team</option>}
        </SelectField>
      )}
      <CheckField
        label="Pinned"
        hint="Recalled in every chat, whatever it is about."
        {...bind('pinned')}
      />
    </FormDialog>
  );
}
