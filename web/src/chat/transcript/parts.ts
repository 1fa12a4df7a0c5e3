// Lays a turn's messages out as they are shown: questions, replies in steps, and summaries.
import type { Compaction, Message } from '../../api/types';
import { type Call, readCall } from '../tools/call';

/** One reply of the model, with the calls that it made. */
export interface Step {
  /** Absent while it streams, if it never finished, and if it is on an older page. */
  message?: Message;
  text: string;
  reasoning: string;
  calls: Call[];
}

export type Part =
  | { kind: 'question'; message: Message }
  | { kind: 'reply'; steps: Step[] }
  | { kind: 'compaction'; compaction: Compaction };

/** Adds a step to the reply at the end, or starts one. Changes no part that was there. */
export function withStep(parts: Part[], step: Step): Part[] {
  const last = parts.at(-1);
  return last?.kind === 'reply'
    ? parts.with(-1, { kind: 'reply', steps: [...last.steps, step] })
    : [...parts, { kind: 'reply', steps: [step] }];
}

/** `compactions` are the turn's own, the oldest first. */
export function layOut(messages: Message[], compactions: Compaction[]): Part[] {
  let parts: Part[] = [];
  let calls: Call[] = [];
  const markers = [...compactions];
  const markUntil = (time: number) => {
    for (; markers[0] && Date.parse(markers[0].created_at) <= time; markers.shift())
      parts.push({ kind: 'compaction', compaction: markers[0] });
  };

  for (const message of messages) {
    const { role, text, reasoning } = message;
    if (role === 'user') {
      parts.push({ kind: 'question', message });
    } else if (role === 'assistant') {
      markUntil(Date.parse(message.created_at));
      calls = (message.tool_calls ?? []).map(readCall);
      parts = withStep(parts, { message, text, reasoning, calls });
    } else {
      const call = calls.find(({ id }) => id === message.call_id);
      if (call) call.result = message;
      else parts = withStep(parts, { text: '', reasoning: '', calls: [loneResult(message)] });
    }
  }
  markUntil(Infinity);
  return parts;
}

/** Its call is on a page that has not been fetched. */
function loneResult(result: Message): Call {
  return { id: result.id, name: result.tool ?? '', input: {}, result };
}
