// The fake MCP server as a command. Its argument is an era, or `fussy` for a legacy server that
// exits unless it first hears `initialize`.

import { createInterface } from 'node:readline';
import { FakeMcp } from './mcp.ts';

const kind = process.argv.at(-1);
const fake = new FakeMcp(kind === 'modern' ? 'modern' : 'legacy');
const key = process.env.KEY ?? '';

console.log('A banner, where only messages belong');
createInterface({ input: process.stdin }).on('line', async (line) => {
  const message = JSON.parse(line);
  if (kind === 'fussy' && fake.heard.length === 0 && message.method !== 'initialize')
    process.exit(1);
  if (message.params?.name === 'crash') {
    console.error(`Dying with ${key}`);
    process.exit(3);
  }
  const answer = await fake.answer(message, key);
  if (answer) process.stdout.write(`${JSON.stringify(answer)}\r\n`);
});
