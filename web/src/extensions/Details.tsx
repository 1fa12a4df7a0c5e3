import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Extension } from '../api/types';
import { Dialog, FormDialog } from '../ui/Dialog';
import { CheckField } from '../ui/Field';
import { Asks, ConnectionFields, Digest, type Values } from './parts';

interface Props {
  extension: Extension;
  onClose: () => void;
}

function Contents({ extension: { asks, tools, digest } }: Pick<Props, 'extension'>) {
  return (
    <>
      <Asks asks={asks} />
      {tools.length > 0 && <p className="soft">Its tools: {tools.join(', ')}.</p>}
      <Digest digest={digest} />
    </>
  );
}

export function Details({ extension, onClose }: Props) {
  const [enabled, setEnabled] = useState(extension.enabled);
  const [fields, setFields] = useState<Values>({});
  const title = `${extension.name} ${extension.version}`;

  async function save() {
    const body = { fields, enabled: enabled === extension.enabled ? undefined : enabled };
    await unwrap(api.PATCH('/api/extensions/{id}', { ...byId(extension.id), body }));
    await refresh('extensions');
  }

  if (!extension.may_change)
    return (
      <Dialog kind="wide" title={title} onClose={onClose}>
        <div className="stack">
          <Contents extension={extension} />
        </div>
      </Dialog>
    );
  return (
    <FormDialog kind="wide" title={title} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <CheckField
        label="Turned on"
        hint="While it is off, it has no hooks, tools, skills or panels."
        value={enabled}
        onValue={setEnabled}
      />
      <ConnectionFields
        manifest={extension.manifest}
        saved={extension.values}
        values={fields}
        onValues={setFields}
      />
      <Contents extension={extension} />
    </FormDialog>
  );
}
