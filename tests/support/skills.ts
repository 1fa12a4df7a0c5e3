// Skills as people have them: in folders, archives and repositories.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';

export type Files = Record<string, string | Buffer>;

export const skillText = (name: string, body = `Do ${name}.`, about = `Use it for ${name}.`) =>
  `---\nname: ${name}\ndescription: ${about}\n---\n\n${body}\n`;

export function writeFolder(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** Files as the web app and the CLI upload a folder. */
export function packed(files: Files) {
  const contents = Object.values(files).map((content) => Buffer.from(content));
  const list = Object.keys(files).map((path, i) => ({ path, size: contents[i].length }));
  return Buffer.concat([Buffer.from(`${JSON.stringify({ files: list })}\n`), ...contents]);
}

/** Gives what a shell command prints in the folder. */
export const printed = (cwd: string, command: string) =>
  execFileSync('bash', ['-ec', command], { cwd, maxBuffer: Infinity });

/** Commits all that is in the folder, and gives the hash. */
export function commitAll(folder: string) {
  const script = `[ -d .git ] || git init -q -b main; git add -A
    git -c user.name=Test -c user.email=test@example.com commit -qm Change; git rev-parse HEAD`;
  return printed(folder, script).toString().trim();
}

/** Answers for the repositories under root() by git's own HTTP backend. */
export function gitBackend(root: () => string): RequestListener {
  return async (request, response) => {
    const [path, query = ''] = request.url!.split('?');
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root(),
      GIT_HTTP_EXPORT_ALL: '1',
      REQUEST_METHOD: request.method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      GIT_PROTOCOL: String(request.headers['git-protocol']),
    };
    const backend = spawn('git', ['http-backend'], { env });
    request.pipe(backend.stdin).on('error', () => {}); // it need not read a request that it refuses
    const answer = await buffer(backend.stdout);
    const end = answer.indexOf('\r\n\r\n');
    const lines = answer.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(
      lines.map((line) => line.split(': ')),
    );
    response.writeHead(parseInt(Status), headers).end(answer.subarray(end + 4));
  };
}

export async function serveGit(root: () => string) {
  const server = createServer(gitBackend(root));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}
