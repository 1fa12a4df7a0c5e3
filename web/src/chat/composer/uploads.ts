import { useEffect, useEffectEvent, useState } from 'react';
import { checkLogin } from '../../api/cache';
import { ApiError } from '../../api/error';
import type { Attachment } from '../../api/types';

interface Upload {
  id: number;
  name: string;
  progress: number;
  cancel: () => void;
}

let lastId = 0;

/** Uploads files, each to `onUploaded`. It uses XMLHttpRequest because fetch shows no progress. */
export function useUploads(onUploaded: (file: Attachment) => void) {
  const [uploads, setUploads] = useState<Upload[]>([]);
  const [errors, setErrors] = useState<string[]>([]);

  function start(file: File) {
    const id = ++lastId;
    const request = new XMLHttpRequest();
    const fail = () => {
      const error = new ApiError(request.status, request.response);
      checkLogin(error);
      setErrors((all) => [...all, `${file.name} was not attached: ${error.message}`]);
    };
    request.upload.onprogress = ({ loaded, total }) =>
      setUploads((all) =>
        all.map((upload) => (upload.id === id ? { ...upload, progress: loaded / total } : upload)),
      );
    request.onload = () =>
      request.status === 201 ? onUploaded(request.response as Attachment) : fail();
    request.onerror = fail;
    request.onloadend = () => setUploads((all) => all.filter((upload) => upload.id !== id));

    setUploads((all) => [
      ...all,
      { id, name: file.name, progress: 0, cancel: () => request.abort() },
    ]);
    request.open('POST', `/api/attachments?name=${encodeURIComponent(file.name)}`);
    request.setRequestHeader('Content-Type', 'application/octet-stream');
    request.responseType = 'json';
    request.send(file);
  }

  function add(files: FileList | null) {
    setErrors([]);
    [...(files ?? [])].forEach(start);
  }

  return { uploads, errors, add, dismissErrors: () => setErrors([]) };
}

/** Takes files dropped anywhere in the window. Returns whether some are being dragged over it. */
export function useFileDrop(onFiles: (files: FileList) => void): boolean {
  const [dragging, setDragging] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover');
    if (event.type === 'drop') onFiles(event.dataTransfer.files);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return dragging;
}
