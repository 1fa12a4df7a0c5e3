import { Upload } from 'lucide-react';
import { useRef } from 'react';
import { Button } from './Button';
import { TextArea } from './Field';
import { toastError } from './Notice';

const MAX_FILE_MIB = 4;

interface Props {
  label: string;
  hint: string;
  rows: number;
  value: string;
  onValue: (source: string) => void;
}

/** YAML or JSON, typed or taken from a file. Lines do not wrap, since their indents matter. */
export function SourceField(field: Props) {
  const picker = useRef<HTMLInputElement>(null);

  function load(file: File) {
    if (file.size > MAX_FILE_MIB * 2 ** 20) {
      toastError(new Error(`The file ${file.name} is over ${MAX_FILE_MIB} MiB.`));
      return;
    }
    // Unlike file.text(), this heeds the byte order mark of UTF-16.
    const reader = new FileReader();
    reader.onload = () => field.onValue(reader.result as string);
    reader.onerror = () => toastError(new Error(`The file ${file.name} could not be read.`));
    reader.readAsText(file);
  }

  return (
    <div className="source-field stack tight">
      <TextArea required wrap="off" autoCapitalize="none" spellCheck={false} {...field} />
      <div className="row">
        <Button small icon={Upload} onClick={() => picker.current?.click()}>
          Open a file
        </Button>
      </div>
      <input
        ref={picker}
        hidden
        type="file"
        accept=".yaml,.yml,.json"
        onChange={({ target }) => {
          if (target.files?.[0]) load(target.files[0]);
          target.value = '';
        }}
      />
    </div>
  );
}
