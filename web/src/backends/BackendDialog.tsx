import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, byId, unwrap } from '../api/client';
import type { Backend, BackendKind } from '../api/types';
import { Choice } from '../ui/Choice';
import { CopyBox } from '../ui/CopyBox';
import { FormDialog } from '../ui/Dialog';
import { SelectField, TextArea, TextField } from '../ui/Field';
import { Disclosure } from '../ui/Page';

interface Setting {
  label: string;
  hint?: string;
  isLong?: boolean;
  isSecret?: boolean;
}

const FOR_TLS = { hint: 'For a remote engine only.', isLong: true };
const SETTINGS: Record<string, Setting> = {
  url: { label: 'Address', hint: 'A host’s name, and its port if that is not the usual one.' },
  key: { label: 'Key', isSecret: true },
  fingerprint: { label: 'Fingerprint', hint: 'Covey talks only to the host that has it.' },
  host: { label: 'Host', hint: 'A name or an IP address.' },
  host_key: { label: 'Host key', hint: 'Such as ssh-ed25519 AAAA…' },
  port: { label: 'Port', hint: 'By default 22 for SSH, and 8472 for a container.' },
  user: { label: 'Account', hint: 'By default covey-backend. It cannot be root.' },
  program: { label: 'Program', hint: 'The path of covey-backend, if it is not on the PATH.' },
  image: { label: 'Image', hint: 'By default covey-backend.' },
  authority: { label: 'ca.pem', ...FOR_TLS },
  certificate: { label: 'cert.pem', ...FOR_TLS },
  private_key: { label: 'key.pem', ...FOR_TLS, isSecret: true },
};

interface Props {
  backend?: Backend;
  kinds: BackendKind[];
  onClose: () => void;
}

export function BackendDialog({ backend, kinds, onClose }: Props) {
  const [name, setName] = useState(backend?.name ?? '');
  const [openTo, setOpenTo] = useState(backend?.open_to ?? 'admins');
  const [chosen, setChosen] = useState(backend?.kind ?? 'ssh');
  const [typed, setTyped] = useState<Record<string, string>>({});
  const kind = kinds.find(({ kind }) => kind === chosen);
  const saved: Record<string, string | number | undefined> = backend?.settings ?? {};

  async function save() {
    const given = Object.entries(typed).filter(([, text]) => text.trim());
    const settings = Object.fromEntries(
      given.map(([key, text]) => [key, key === 'port' ? Number(text) : text]),
    );
    const body = { name, open_to: openTo, ...settings };
    const { id } = await unwrap(
      backend
        ? api.PATCH('/api/backends/{id}', { ...byId(backend.id), body })
        : api.POST('/api/backends', { body: { ...body, kind: chosen } }),
    );
    await refresh('backends');
    void refresh('backend-check', id);
  }

  const field = (key: string, isRequired: boolean) => (
    <SettingField
      key={key}
      name={key}
      isRequired={isRequired}
      isSaved={!!backend}
      value={typed[key] ?? String(saved[key] ?? '')}
      onValue={(text) => setTyped({ ...typed, [key]: text })}
    />
  );

  return (
    <FormDialog
      kind="wide"
      title={backend ? 'Edit backend' : 'Add a backend'}
      submitLabel="Save and check"
      onSubmit={save}
      onClose={onClose}
    >
      {!backend && (
        <fieldset className="choices backend-kinds" aria-label="Kind">
          {kinds.map(({ kind, title }) => (
            <Choice
              key={kind}
              group="kind"
              checked={kind === chosen}
              onChange={() => {
                setChosen(kind);
                setTyped({});
              }}
            >
              {title}
            </Choice>
          ))}
        </fieldset>
      )}
      {kind && <Steps kind={kind} />}
      <TextField label="Name" required value={name} onValue={setName} />
      {kind?.required.map((key) => field(key, true))}
      <SelectField label="Who may choose it" value={openTo} onValue={setOpenTo}>
        <option value="everyone">Every member</option>
        <option value="admins">Admins</option>
        <option value="nobody">Nobody, for new projects</option>
      </SelectField>
      {!!kind?.optional.length && (
        <Disclosure key={chosen} summary="More settings" startsOpen={chosen === 'container'}>
          <div className="stack">{kind.optional.map((key) => field(key, false))}</div>
        </Disclosure>
      )}
    </FormDialog>
  );
}

function Steps({ kind }: { kind: BackendKind }) {
  return (
    <>
      <p className="soft">{kind.about}</p>
      <ol className="guide">
        {kind.steps.map(({ text, command }, place) => (
          <li key={text}>
            {text}
            {command && <CopyBox text={command} label={`Copy the command of step ${place + 1}`} />}
          </li>
        ))}
      </ol>
    </>
  );
}

interface FieldProps {
  name: string;
  isRequired: boolean;
  isSaved: boolean;
  value: string;
  onValue: (text: string) => void;
}

function SettingField({ name, isRequired, isSaved, ...bound }: FieldProps) {
  const { label, hint, isLong, isSecret } = SETTINGS[name] ?? { label: name };
  const isKept = isSaved && isSecret;
  const props = {
    ...bound,
    label,
    hint: isKept ? 'Leave it empty to keep the saved one.' : hint,
    required: isRequired && !isKept,
    spellCheck: false,
    autoComplete: 'off',
  };
  if (isLong) return <TextArea rows={2} {...props} />;
  return (
    <TextField type={isSecret ? 'password' : name === 'port' ? 'number' : 'text'} {...props} />
  );
}
