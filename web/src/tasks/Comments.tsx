import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { api, byId, unwrap } from '../api/client';
import type { Task } from '../api/types';
import { formatMoment } from '../lib/format';
import { Markdown } from '../markdown/Markdown';
import { TextArea } from '../ui/Field';
import { Form } from '../ui/Form';
import { Section } from '../ui/Page';
import { shown } from './queries';

export function Comments({ task, mayChange }: { task: Task; mayChange: boolean }) {
  const [text, setText] = useState('');
  const add = useMutation({
    mutationFn: () =>
      shown(unwrap(api.POST('/api/tasks/{id}/comments', { ...byId(task.id), body: { text } }))),
    onSuccess: () => setText(''),
  });
  if (!mayChange && task.comments.length === 0) return null;
  return (
    <Section title="Comments">
      {task.comments.map(({ id, author, agent_name, created_at, text }) => (
        <article key={id}>
          <p className="hint">
            <strong>{agent_name ? `${agent_name}, for ${author}` : author}</strong> ·{' '}
            {formatMoment(created_at)}
          </p>
          <Markdown text={text} growing={false} />
        </article>
      ))}
      {mayChange && (
        <Form action={add} submitLabel="Comment">
          <TextArea
            label="Add a comment"
            hint="An agent reads the comments as it starts on the task."
            rows={2}
            required
            value={text}
            onValue={setText}
          />
        </Form>
      )}
    </Section>
  );
}
