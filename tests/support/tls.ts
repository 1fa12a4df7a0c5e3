// What the tests of HTTPS share: certificates, servers as child processes, and a way in over TLS.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect as connectPlainly, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { connect, type ConnectionOptions } from 'node:tls';
import { eventually } from './eventually.ts';
import { cleanEnv, run, type Env } from './launcher.ts';

/** Writes a self-signed certificate for 127.0.0.1 and any other address, and gives the files' paths. */
export async function selfSigned(folder: string, alias?: string) {
  const files = { cert: join(folder, 'chain.pem'), key: join(folder, 'key.pem') };
  const flags = '-x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=loopback';
  const names = ['-addext', `subjectAltName=IP:127.0.0.1${alias ? `,IP:${alias}` : ''}`];
  await run('openssl', [
    'req',
    ...flags.split(' '),
    ...names,
    '-out',
    files.cert,
    '-keyout',
    files.key,
  ]);
  return files;
}

/** Starts a program that dies with this process. */
export function launchServer(command: string[], env: Env = {}) {
  const child = spawn('setpriv', ['--pdeathsig', 'TERM', ...command], {
    env: { ...cleanEnv(), ...env },
  });
  const closed = once(child, 'close');
  const server = {
    output: '',
    async stop() {
      child.kill();
      await closed;
    },
  };
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (server.output += text));
  return server;
}

/** The same, and waits until it listens on the port. */
export async function startServer(command: string[], port: number, env: Env = {}) {
  const server = launchServer(command, env);
  await eventually(async () => {
    const socket = connectPlainly(port, '127.0.0.1');
    await once(socket, 'connect');
    return socket.destroy();
  }).catch((cause) => {
    throw new Error(`${command[0]} did not start:\n${server.output}`, { cause });
  });
  return server;
}

/** Carries plain connections to a TLS port, so that the usual clients work through it. */
export async function startTunnel(options: ConnectionOptions) {
  const server = createServer((plain) => {
    const secure = connect({ host: '127.0.0.1', ...options });
    plain.pipe(secure).pipe(plain);
    plain.on('error', () => {}).on('close', () => secure.destroy());
    secure.on('error', () => plain.destroy());
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
