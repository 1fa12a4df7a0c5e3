import { useState } from 'react';
import { useLocation } from 'wouter';
import { refresh } from '../api/cache';
import { api, unwrap } from '../api/client';
import { FormDialog } from '../ui/Dialog';
import { TextField } from '../ui/Field';

export default function DraftDialog({ chatId, onClose }: { chatId: string; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [focus, setFocus] = useState('');

  async function draft() {
    const { id } = await unwrap(
      api.POST('/api/skills/draft', { body: { chat_id: chatId, focus } }),
    );
    await refresh('skills');
    navigate(`/skills/${id}`);
  }

  return (
    <FormDialog title="Draft a skill" submitLabel="Draft" onSubmit={draft} onClose={onClose}>
      <p className="soft">
        The agent’s model writes down how this chat’s task was done. You review it before it is
        used.
      </p>
      <TextField
        label="About"
        hint="Optional. Which part of the chat to learn from."
        value={focus}
        onValue={setFocus}
      />
    </FormDialog>
  );
}
