import './file-choice.css';
import { formatBytes } from '../lib/format';

interface Props {
  files: File[];
  onFiles: (files: File[]) => void;
  hint: string;
}

/** A field for files to upload. What is dropped on it is for whatever surrounds it to take. */
export function FileChoice({ files, onFiles, hint }: Props) {
  return (
    <label className="file-choice">
      <input
        className="unseen"
        type="file"
        multiple
        required={files.length === 0}
        onChange={({ target }) => onFiles([...(target.files ?? [])])}
      />
      <strong>Choose files, or drop them here</strong>
      {files.map((file, at) => (
        <span key={at} className="truncate">
          {file.name} · {formatBytes(file.size)}
        </span>
      ))}
      <span className="hint">{hint}</span>
    </label>
  );
}
