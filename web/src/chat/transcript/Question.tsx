import { Pencil } from 'lucide-react';
import { useState } from 'react';
import type { Message } from '../../api/types';
import { formatMoment } from '../../lib/format';
import { useSenderName } from '../../sharing/people';
import { Button, IconButton } from '../../ui/Button';
import { CopyButton } from '../../ui/CopyButton';
import { TextArea } from '../../ui/Field';
import { Form } from '../../ui/Form';
import { AttachmentLink } from '../Attachment';
import { useChatRights } from '../rights';
import { useBranch } from './useBranch';

/** A message of more characters or lines than this is folded. */
const LONG = { characters: 1200, lines: 14 };

interface Props {
  message: Message;
  onEdit?: () => void;
}

/** A person's message, shown exactly as they typed it. */
export function Question({ message, onEdit }: Props) {
  const { isMine, canRedo } = useChatRights();
  const isOwn = isMine(message);
  const [unfolded, setUnfolded] = useState(false);
  const isLong =
    message.text.length > LONG.characters || message.text.split('\n').length > LONG.lines;

  return (
    <div className={`question ${isOwn ? '' : 'theirs'}`} id={`message-${message.id}`}>
      {isOwn ? <span className="unseen">You said:</span> : <Sender message={message} />}
      {message.attachments.length > 0 && (
        <div className="row end wrap">
          {message.attachments.map((file) => (
            <AttachmentLink key={file.id} file={file} />
          ))}
        </div>
      )}
      {message.text && (
        <p className={`bubble ${isLong && !unfolded ? 'folded' : ''}`} dir="auto">
          {message.text}
        </p>
      )}
      {message.skill && <span className="hint">With the skill {message.skill}</span>}
      {isLong && (
        <Button tone="quiet" small aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          {unfolded ? 'Show less' : 'Show all'}
        </Button>
      )}
      {onEdit && (
        <div className="message-tools">
          <time className="hint" dateTime={message.created_at}>
            {formatMoment(message.created_at)}
          </time>
          <CopyButton text={message.text} label="Copy message" />
          {canRedo(message) && (
            <IconButton small label="Edit in a new branch" icon={Pencil} onClick={onEdit} />
          )}
        </div>
      )}
    </div>
  );
}

function Sender({ message }: { message: Message }) {
  return <span className="sender hint">{useSenderName(message)}</span>;
}

export function Editor({ message, onClose }: { message: Message; onClose: () => void }) {
  const [text, setText] = useState(message.text);
  const branch = useBranch(message, text);
  return (
    <div className="card question-editor">
      <Form
        action={branch}
        submitLabel="Send in a new branch"
        buttons={<Button onClick={onClose}>Cancel</Button>}
      >
        <TextArea
          label="Edit your message"
          hint="This chat stays as it is. The branch has everything before this message."
          autoFocus
          required={message.attachments.length === 0}
          value={text}
          onValue={setText}
          onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
          onKeyDown={(event) => {
            if (event.key === 'Escape') onClose();
            if (event.key === 'Enter' && (event.ctrlKey || event.metaKey))
              event.currentTarget.form?.requestSubmit();
          }}
        />
      </Form>
    </div>
  );
}
