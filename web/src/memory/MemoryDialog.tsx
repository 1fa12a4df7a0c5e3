import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Memory } from '../api/types';
import { PlaceField, placeOf, scopeOf } from '../knowledge/place';
import { useFields } from '../lib/hooks';
import { FormDialog } from '../ui/Dialog';
import { CheckField, TextArea } from '../ui/Field';

const MAX_LENGTH = 1000;

export function MemoryDialog({ memory, onClose }: { memory?: Memory; onClose: () => void }) {
  const me = useMe();
  const { values, bind, edited } = useFields({
    text: memory?.text ?? '',
    place: memory ? placeOf(memory) : 'private',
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
        <PlaceField label="Recalled for" {...bind('place')} />
      )}
      <CheckField
        label="Pinned"
        hint="Recalled in every chat, whatever it is about."
        {...bind('pinned')}
      />
    </FormDialog>
  );
}
