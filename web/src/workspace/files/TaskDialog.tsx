import { type DragEvent, useState } from 'react';
import { refresh } from '../../api/cache';
import { api, byId, unwrap } from '../../api/client';
import { DeleteDialog } from '../../ui/DeleteButton';
import { FormDialog } from '../../ui/Dialog';
import { CheckField, TextField } from '../../ui/Field';
import { FileChoice } from '../../ui/FileChoice';
import { useDrafts } from '../editor/drafts';
import { type Task, useFiles } from './context';
import { isWithin, join, moved, nameOf } from './paths';
import { uploadFile } from './queries';

type Props = Task & { onClose: () => void };

const MAX_UPLOAD_MIB = 50;

export function TaskDialog(props: Props) {
  const Dialog = { file: Create, folder: Create, upload: Upload, rename: Rename, delete: Delete }[
    props.kind
  ];
  return <Dialog {...props} />;
}

function Create({ kind, path: folder, onClose }: Props) {
  const { folderId, show } = useFiles();
  const [name, setName] = useState('');

  async function create() {
    const path = join(folder, name.trim());
    if (kind === 'folder') {
      await unwrap(api.POST('/api/folders/{id}/mkdir', { ...byId(folderId), body: { path } }));
    } else {
      const body = { path, text: '' };
      const file = await unwrap(api.POST('/api/folders/{id}/file', { ...byId(folderId), body }));
      // While it is open, the dialog would take the focus back from the editor.
      onClose();
      show({ path: file.path });
    }
    void refresh('folder', folderId);
  }

  return (
    <FormDialog title={`New ${kind}`} submitLabel="Create" onSubmit={create} onClose={onClose}>
      <TextField
        label="Name"
        hint={folder && `In ${folder}`}
        required
        value={name}
        onValue={setName}
      />
    </FormDialog>
  );
}

function Upload({ path, onClose }: Props) {
  const { folderId } = useFiles();
  const [files, setFiles] = useState<File[]>([]);
  const [replace, setReplace] = useState(false);

  function drop(event: DragEvent) {
    event.preventDefault();
    setFiles([...event.dataTransfer.files]);
  }

  /** After a failure, trying again goes on with the files that are left. */
  async function upload() {
    const large = files.find(({ size }) => size > MAX_UPLOAD_MIB * 2 ** 20);
    if (large) throw new Error(`“${large.name}” is over the limit of ${MAX_UPLOAD_MIB} MiB.`);
    for (const file of files) {
      await uploadFile(folderId, path, file, replace);
      setFiles((left) => left.filter((other) => other !== file));
    }
    await refresh('folder', folderId);
  }

  return (
    <FormDialog
      title={path ? `Upload to ${nameOf(path)}` : 'Upload'}
      submitLabel="Upload"
      onSubmit={upload}
      onClose={onClose}
    >
      <div onDragOver={(event) => event.preventDefault()} onDrop={drop}>
        <FileChoice files={files} onFiles={setFiles} hint={`Up to ${MAX_UPLOAD_MIB} MiB each.`} />
      </div>
      <CheckField label="Replace files of the same name" value={replace} onValue={setReplace} />
    </FormDialog>
  );
}

function Rename({ path, onClose }: Props) {
  const { folderId, spot, show } = useFiles();
  const drafts = useDrafts(folderId);
  const [typed, setTyped] = useState(path);

  async function rename() {
    const to = typed.trim();
    if (to === path) return;
    await unwrap(api.POST('/api/folders/{id}/move', { ...byId(folderId), body: { path, to } }));
    drafts.move(path, to);
    if (spot) show({ path: moved(spot.path, path, to) });
    await refresh('folder', folderId);
  }

  return (
    <FormDialog title="Rename or move" submitLabel="Rename" onSubmit={rename} onClose={onClose}>
      <TextField label="Path" required value={typed} onValue={setTyped} />
    </FormDialog>
  );
}

function Delete({ path, onClose }: Props) {
  const { folderId, spot, show } = useFiles();

  async function remove() {
    await unwrap(api.POST('/api/folders/{id}/remove', { ...byId(folderId), body: { path } }));
    if (spot && isWithin(spot.path, path)) show(undefined);
    await refresh('folder', folderId);
  }

  return (
    <DeleteDialog name={nameOf(path)} onDelete={remove} onClose={onClose}>
      It is removed for good, with all that it holds.
    </DeleteDialog>
  );
}
