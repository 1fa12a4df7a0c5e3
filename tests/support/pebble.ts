// Pebble, a certificate authority for tests, with a DNS server of its own. All is on loopback.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { open } from './client.ts';
import { freePort, run } from './launcher.ts';
import { selfSigned, startServer } from './tls.ts';

const local = (port: number) => `127.0.0.1:${port}`;

/**
 * It looks for challenges on httpPort, and knows no name until it is told of one. Its own
 * certificate is also valid for the IP address `alias`.
 */
export async function startPebble(
  folder: string,
  httpPort: number,
  lifetimeSeconds: number,
  alias?: string,
) {
  const [dnsPort, dnsControl] = [await freePort(), await freePort()];
  const unused = ['-http01=', '-https01=', '-tlsalpn01=', '-defaultIPv4=', '-defaultIPv6='];
  const dns = await startServer(
    [
      'pebble-challtestsrv',
      `-dns01=${local(dnsPort)}`,
      `-management=${local(dnsControl)}`,
      ...unused,
    ],
    dnsControl,
  );

  const [port, control] = [await freePort(), await freePort()];
  const { cert, key } = await selfSigned(folder, alias);
  const pebble = {
    listenAddress: local(port),
    managementListenAddress: local(control),
    certificate: cert,
    privateKey: key,
    httpPort,
    certificateValidityPeriod: lifetimeSeconds,
  };
  const config = join(folder, 'pebble.json');
  writeFileSync(config, JSON.stringify({ pebble }));
  // A refused nonce would cost two minutes. Without reuse, each renewal answers a challenge.
  const env = { PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0', PEBBLE_AUTHZREUSE: '0' };
  const authority = await startServer(
    ['pebble', '-config', config, '-dnsserver', local(dnsPort)],
    port,
    env,
  );

  return {
    settings: { COVEY_ACME_URL: `https://${local(port)}/dir`, COVEY_ACME_CA: cert },
    orders: () => authority.output.match(/Added order/g)?.length ?? 0,
    async root() {
      return (
        await run('curl', [
          '--fail',
          '--noproxy',
          '*',
          '--cacert',
          cert,
          `https://${local(control)}/roots/0`,
        ])
      ).stdout;
    },
    async pointAtLoopback(host: string) {
      const record = Buffer.from(JSON.stringify({ host, addresses: ['127.0.0.1'] }));
      const response = await open(`http://${local(dnsControl)}/add-a`, 'POST', {}, record);
      assert.equal(response.resume().statusCode, 200);
    },
    stop: () => Promise.all([authority.stop(), dns.stop()]),
  };
}
