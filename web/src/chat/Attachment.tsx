import './attachment.css';
import { FileText, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Attachment } from '../api/types';
import { formatBytes } from '../lib/format';
import { IconButton } from '../ui/Button';

const addressOf = (file: Attachment) => `/api/attachments/${file.id}/content`;
const isImage = (file: Attachment) => file.media_type.startsWith('image/');

/** A file of a message that was sent. */
export function AttachmentLink({ file }: { file: Attachment }) {
  return isImage(file) ? (
    <a className="thumbnail" href={addressOf(file)} target="_blank" rel="noreferrer">
      <img src={addressOf(file)} alt={file.name} loading="lazy" />
    </a>
  ) : (
    <a className="chip" href={addressOf(file)} download={file.name}>
      <FileText />
      <Caption name={file.name}>{formatBytes(file.size)}</Caption>
    </a>
  );
}

/** A file that is ready to be sent. */
export function AttachmentChip({ file, onRemove }: { file: Attachment; onRemove: () => void }) {
  return (
    <li className="chip">
      {isImage(file) ? <img src={addressOf(file)} alt="" /> : <FileText />}
      <Caption name={file.name}>{formatBytes(file.size)}</Caption>
      <IconButton small label={`Remove ${file.name}`} icon={X} onClick={onRemove} />
    </li>
  );
}

export function UploadChip({
  name,
  progress,
  onCancel,
}: {
  name: string;
  progress: number;
  onCancel: () => void;
}) {
  return (
    <li className="chip">
      <Caption name={name}>
        <progress value={progress} aria-label={`Uploading ${name}`} />
      </Caption>
      <IconButton small label={`Cancel ${name}`} icon={X} onClick={onCancel} />
    </li>
  );
}

function Caption({ name, children }: { name: string; children: ReactNode }) {
  return (
    <span className="chip-caption">
      <span className="truncate">{name}</span>
      <span className="hint">{children}</span>
    </span>
  );
}
