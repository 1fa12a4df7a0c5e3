import type { Client } from './client.ts';
import { eventually } from './eventually.ts';

/** Waits until a document has been read or has failed, and gives it. */
export function settled(client: Client, { id }: { id: string }, timeoutMs?: number) {
  const look = async () => {
    const document = await client.get(`/api/documents/${id}`);
    return ['ready', 'failed'].includes(document.status) && document;
  };
  return eventually(look, `document ${id} to be read`, timeoutMs);
}

export async function addDocument(client: Client, name: string, bytes: string | Buffer, more = {}) {
  const path = `/api/documents?${new URLSearchParams({ name, ...more })}`;
  return settled(client, await client.create(path, Buffer.from(bytes)));
}
