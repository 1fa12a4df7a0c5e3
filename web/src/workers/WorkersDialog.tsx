import { useMutation, useQuery } from '@tanstack/react-query';
import { usableAgentsQuery } from '../agents/queries';
import { useFields } from '../lib/hooks';
import { Dialog } from '../ui/Dialog';
import { SelectField, TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { chatWorkersQuery, sendWorker } from './queries';
import { WorkerList } from './WorkerList';

interface Props {
  chatId: string;
  onClose: () => void;
}

/** A chat's workers, live. It stays open after one is sent, so that several can be. */
export default function WorkersDialog({ chatId, onClose }: Props) {
  const agents = useQuery(usableAgentsQuery).data ?? [];
  const workers = useQuery(chatWorkersQuery(chatId)).data ?? [];
  const { values, change, bind } = useFields({ task: '', agent: '' });
  const send = useMutation({
    mutationFn: () =>
      sendWorker({ chat_id: chatId, task: values.task, agent: values.agent || undefined }),
    onSuccess: () => change({ task: '' }),
  });
  return (
    <Dialog kind="wide" title="Workers" onClose={onClose}>
      <div className="stack">
        <Form action={send} submitLabel="Send worker">
          <TextArea
            label="Task"
            hint="A worker sees nothing of this chat. The results come here once all have ended."
            required
            rows={3}
            {...bind('task')}
          />
          <SelectField label="Agent" {...bind('agent')}>
            <option value="">This chat’s</option>
            {agents.map(({ id, name }) => (
              <option key={id}>{name}</option>
            ))}
          </SelectField>
        </Form>
        <WorkerList workers={workers} />
      </div>
    </Dialog>
  );
}
