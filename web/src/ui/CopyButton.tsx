import { Check, Copy } from 'lucide-react';
import { useState } from 'react';
import { IconButton } from './Button';
import { toastError } from './Notice';

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toastError(
        new Error('The browser did not allow copying. Select the text and copy it yourself.'),
      );
    }
  }

  return (
    <IconButton
      small
      label={copied ? 'Copied' : label}
      icon={copied ? Check : Copy}
      onClick={() => void copy()}
    />
  );
}
