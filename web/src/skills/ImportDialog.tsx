import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, asBytes, unwrap } from '../api/client';
import { scopeOf } from '../knowledge/place';
import { plural } from '../lib/format';
import { FormDialog } from '../ui/Dialog';
import { CheckField, SelectField, TextField } from '../ui/Field';
import { toast } from '../ui/Notice';
import { ScopeField } from './ScopeField';
import { uploadOf } from './upload';

export function ImportDialog({ onClose }: { onClose: () => void }) {
  const [from, setFrom] = useState<'folder' | 'file' | 'git'>('folder');
  const [files, setFiles] = useState<File[]>([]);
  const [url, setUrl] = useState('');
  const [commit, setCommit] = useState('');
  const [path, setPath] = useState('');
  const [scope, setScope] = useState('private');
  const [replace, setReplace] = useState(false);

  function send() {
    const options = { ...scopeOf(scope), replace, path: path.trim() || undefined };
    if (from === 'git')
      return api.POST('/api/skills/import-git', {
        body: { url: url.trim(), commit: commit.trim(), ...options },
      });
    const { name, body } = uploadOf(files);
    return api.POST('/api/skills/import', {
      params: { query: { name, ...options } },
      ...asBytes(body),
    });
  }

  async function submit() {
    const { items } = await unwrap(send());
    await refresh('skills');
    toast(`Imported ${plural(items.length, 'skill')}.`);
  }

  return (
    <FormDialog title="Import skills" submitLabel="Import" onSubmit={submit} onClose={onClose}>
      <p className="soft">
        Agents follow a skill and run its scripts, so import only what you trust.
      </p>
      <SelectField label="From" value={from} onValue={setFrom}>
        <option value="folder">A folder</option>
        <option value="file">A zip, a tar or one SKILL.md</option>
        <option value="git">A git repository</option>
      </SelectField>
      {from === 'git' ? (
        <>
          <TextField label="Address" type="url" required value={url} onValue={setUrl} />
          <TextField
            label="Commit"
            hint="Its whole hash. The skills stay as they were then."
            required
            value={commit}
            onValue={setCommit}
          />
        </>
      ) : (
        <input
          key={from}
          className="skill-picker"
          type="file"
          aria-label={from === 'folder' ? 'Folder' : 'File'}
          required
          {...(from === 'folder' && { webkitdirectory: '' })}
          onChange={({ target }) => setFiles([...(target.files ?? [])])}
        />
      )}
      <TextField
        label="Path"
        hint="Optional. Takes only the skills in this folder of it."
        value={path}
        onValue={setPath}
      />
      <ScopeField value={scope} onValue={setScope} />
      <CheckField label="Replace skills of the same name" value={replace} onValue={setReplace} />
    </FormDialog>
  );
}
