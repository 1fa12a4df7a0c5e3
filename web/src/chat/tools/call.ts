import type { Message } from '../../api/types';

export interface Call {
  id: string;
  name: string;
  input: Record<string, unknown>;
  result?: Message;
}

export interface Todo {
  text: string;
  status: 'pending' | 'doing' | 'done';
}

/** What tools add to a result for people to see. */
interface Details {
  diff?: string;
  exit_code?: number | null;
  limit?: string;
  status?: number;
  terminal_id?: string;
  todos?: Todo[];
  undone?: keyof typeof UNDONE;
}

export const detailsOf = ({ result }: Call) => (result?.details ?? {}) as Details;

const UNDONE = {
  refused: 'Refused',
  expired: 'Expired',
  skipped: 'Skipped',
  stopped: 'Stopped',
  not_run: 'Not run',
};

/** A word for why the call was not carried out, if it was not. */
export function undoneAs(call: Call) {
  const { undone } = detailsOf(call);
  return undone && UNDONE[undone];
}

/** A model may write anything as its arguments; what is not an object is shown as it came. */
export function asInput(value: unknown): Call['input'] {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject ? (value as Call['input']) : { arguments: value };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text || '{}');
  } catch {
    return text;
  }
}

/** A call of `use_tool` is shown as the tool that it names. */
export function readCall(call: NonNullable<Message['tool_calls']>[number]): Call {
  const input = asInput(parse(call.arguments));
  return call.name === 'use_tool' && typeof input.name === 'string'
    ? { id: call.id, name: input.name, input: asInput(input.arguments ?? {}) }
    : { id: call.id, name: call.name, input };
}
