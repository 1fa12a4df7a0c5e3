import { useState } from 'react';
import { refresh } from '../api/cache';
import { api, asBytes, unwrap } from '../api/client';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';
import { FileChoice } from '../ui/FileChoice';
import { PlaceField, scopeOf } from './place';

const MAX_MIB = 32;

async function upload(file: File, place: string) {
  if (file.size > MAX_MIB * 1024 * 1024) throw new Error(`It is over ${MAX_MIB} MiB.`);
  await unwrap(
    api.POST('/api/documents', {
      params: { query: { name: file.name, ...scopeOf(place) } },
      ...asBytes(file),
    }),
  );
}

interface UploadProps {
  /** Those still to be sent. */
  files: File[];
  onFiles: (files?: File[]) => void;
}

export function UploadDialog({ files, onFiles }: UploadProps) {
  const [place, setPlace] = useState('private');

  async function uploadAll() {
    const refused: File[] = [];
    const causes: string[] = [];
    for (const file of files) {
      await upload(file, place).catch((error: Error) => {
        refused.push(file);
        causes.push(`${file.name} was not added. ${error.message}`);
      });
      void refresh('documents');
    }
    if (refused.length === 0) return;
    onFiles(refused);
    throw new Error(causes.join(' '));
  }

  return (
    <FormDialog
      title="Upload documents"
      submitLabel="Upload"
      onSubmit={uploadAll}
      onClose={() => onFiles()}
    >
      <FileChoice
        files={files}
        onFiles={onFiles}
        hint={`PDF, DOCX, Markdown, text, HTML or CSV, up to ${MAX_MIB} MiB.`}
      />
      <PlaceField value={place} onValue={setPlace} />
    </FormDialog>
  );
}

export function AddressDialog({ onClose }: { onClose: () => void }) {
  const [url, setUrl] = useState('');
  const [place, setPlace] = useState('private');

  async function add() {
    await unwrap(api.POST('/api/documents/fetch', { body: { url, ...scopeOf(place) } }));
    await refresh('documents');
  }

  return (
    <FormDialog title="Add a web page" submitLabel="Add" onSubmit={add} onClose={onClose}>
      <TextField
        label="Address"
        hint="A public page or file. Covey keeps a copy."
        type="url"
        placeholder="https://"
        required
        value={url}
        onValue={setUrl}
      />
      <PlaceField value={place} onValue={setPlace} />
    </FormDialog>
  );
}
