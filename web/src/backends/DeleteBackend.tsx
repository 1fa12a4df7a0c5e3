import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import type { Backend } from '../api/types';
import { IconButton } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { CheckField } from '../ui/Field';

export function DeleteBackend({ backend, isDown }: { backend: Backend; isDown: boolean }) {
  const { id, name } = backend;
  const [asking, setAsking] = useState(false);
  const [abandon, setAbandon] = useState(false);

  async function remove() {
    const query = { abandon: isDown && abandon };
    await unwrap(api.DELETE('/api/backends/{id}', { params: { path: { id }, query } }));
    await refresh('backends');
  }

  return (
    <>
      <IconButton small label={`Delete ${name}`} icon={Trash2} onClick={() => setAsking(true)} />
      {asking && (
        <FormDialog
          danger
          title={`Delete “${name}”?`}
          submitLabel="Delete"
          onSubmit={remove}
          onClose={() => setAsking(false)}
        >
          <p className="soft">Covey forgets its keys, and stops the sandbox if it started that.</p>
          {isDown && (
            <CheckField
              label="Abandon its files"
              hint="For a host that is gone for good. What deleted projects left there is never removed."
              value={abandon}
              onValue={setAbandon}
            />
          )}
        </FormDialog>
      )}
    </>
  );
}
