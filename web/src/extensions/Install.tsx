import { useMutation } from '@tanstack/react-query';
import { Upload } from 'lucide-react';
import { useRef, useState } from 'react';
import { useMe } from '../account/me';
import { refresh } from '../api/cache';
import { api, asBytes, byId, unwrap } from '../api/client';
import type { Extension, ExtensionReview } from '../api/types';
import { Button } from '../ui/Button';
import { FormDialog } from '../ui/Dialog';
import { CheckField } from '../ui/Field';
import { toastError } from '../ui/Notice';
import { Asks, ConnectionFields, Digest, type Values } from './parts';

const review = (file: File) => unwrap(api.POST('/api/extensions/review', asBytes(file)));

export function InstallButton({ installed }: { installed: Extension[] }) {
  const picker = useRef<HTMLInputElement>(null);
  const reading = useMutation({ mutationFn: review, onError: toastError });
  return (
    <>
      <Button
        tone="primary"
        icon={Upload}
        busy={reading.isPending}
        onClick={() => picker.current?.click()}
      >
        Install or upgrade
      </Button>
      <input
        ref={picker}
        type="file"
        hidden
        accept=".zip,.tar,.tgz,.gz"
        onChange={({ target }) => {
          if (target.files?.[0]) reading.mutate(target.files[0]);
          target.value = '';
        }}
      />
      {reading.data && (
        <ReviewDialog review={reading.data} installed={installed} onClose={reading.reset} />
      )}
    </>
  );
}

interface Props {
  review: ExtensionReview;
  installed: Extension[];
  onClose: () => void;
}

function ReviewDialog({ review: { manifest, digest, asks }, installed, onClose }: Props) {
  const isAdmin = useMe().role === 'admin';
  const namesakes = installed.filter(({ name }) => name === manifest.name);
  const [forTeam, setForTeam] = useState(isAdmin && namesakes.some((e) => e.scope === 'team'));
  const [fields, setFields] = useState<Values>({});
  const scope = forTeam ? 'team' : 'private';
  const old = namesakes.find((extension) => extension.scope === scope);

  async function install() {
    await unwrap(
      old
        ? api.POST('/api/extensions/{id}/upgrade', {
            ...byId(old.id),
            body: { digest, fields, allow_more: true },
          })
        : api.POST('/api/extensions', { body: { digest, fields, scope } }),
    );
    await refresh('extensions');
  }

  return (
    <FormDialog
      kind="wide"
      title={
        old
          ? `Upgrade ${manifest.name} from ${old.version} to ${manifest.version}?`
          : `Install ${manifest.name} ${manifest.version}?`
      }
      submitLabel={old ? 'Allow and upgrade' : 'Allow and install'}
      onSubmit={install}
      onClose={onClose}
    >
      <p className="soft">{manifest.description}</p>
      <Asks asks={asks} granted={old?.asks} />
      <ConnectionFields
        manifest={manifest}
        saved={old?.values}
        values={fields}
        onValues={setFields}
      />
      {isAdmin && (
        <CheckField
          label="For the whole team"
          hint="It then acts in everyone's chats, and they can see that it does. Otherwise it acts only in your own unshared chats."
          value={forTeam}
          onValue={setForTeam}
        />
      )}
      <Digest digest={digest} />
    </FormDialog>
  );
}
