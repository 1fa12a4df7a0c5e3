// Asks an agent over /mcp.

import type { Stack } from '../../support/stack.ts';

/** Throws what it is told, unless that is the finished reply. */
export async function askOverMcp(stack: Stack, fields: object) {
  const client = stack.admin.with({ accept: 'application/json, text/event-stream' });
  const params = { name: 'ask_agent', arguments: { message: 'Go', ...fields } };
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
  const { text } = await client.request('POST', '/mcp', message);
  if (!/"status": ?"completed"/.test(text)) throw new Error(text.slice(-500));
}
