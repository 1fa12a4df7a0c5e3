// What the suite runs as its client. It only does what a person would: it adds the suite's server
// to the Covey at COVEY_URL, follows the link whenever Covey asks for a login, and calls each tool.

import { randomBytes } from 'node:crypto';

const MAX_LOGINS = 3;

async function api(method: string, path: string, body?: object) {
  const response = await fetch(`${process.env.COVEY_URL}/api/mcp-servers${path}`, {
    method,
    headers: { authorization: `Bearer ${process.env.COVEY_TOKEN}` },
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** The suite's authority agrees at once, and redirects. */
async function logIn(id: string) {
  const { url } = await api('POST', `/${id}/connect`);
  const { headers } = await fetch(url, { redirect: 'manual' });
  await api(
    'POST',
    '/finish-login',
    Object.fromEntries(new URL(headers.get('location')!).searchParams),
  );
}

async function callEach(id: string) {
  const { items } = await api('GET', `/${id}/tools`);
  if (items.length === 0) {
    const { error } = await api('POST', `/${id}/test`);
    if (error) throw new Error(error);
  }
  for (const { own_name } of items)
    await api('POST', `/${id}/call`, { tool: own_name, arguments: { a: 2, b: 3 } });
}

const { id } = await api('POST', '', {
  name: `s${randomBytes(5).toString('hex')}`,
  url: process.argv.at(-1),
});
const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
if (client_id) await api('POST', `/${id}/client`, { client_id, client_secret });

for (let logins = 0; ; logins++) {
  try {
    await callEach(id);
    break;
  } catch (error) {
    const { status } = await api('GET', `/${id}/connection`);
    if (logins === MAX_LOGINS || !['wanted', 'insufficient'].includes(status)) throw error;
    await logIn(id);
  }
}
