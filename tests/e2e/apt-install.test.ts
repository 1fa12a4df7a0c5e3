// deploy/apt-install leaves no new server enabled. It runs on an empty /etc, with Debian's tools faked.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { ROOT, run } from '../support/launcher.ts';

const MACHINE = `mkdir /etc/init.d
  apt-get() { [[ $1 == update ]] || { /usr/sbin/policy-rc.d; echo "policy $?" >&3
    echo installed >/etc/status; touch /etc/init.d/ssh; [[ ! -e /etc/fails ]]; }; }
  dpkg-query() { if [[ $1 == --search ]]; then echo "openssh-server: $2"; else cat /etc/status; fi; }
  update-rc.d() { echo "$@"; }
  export -f apt-get dpkg-query update-rc.d
  eval "$1"; "$0" openssh-server 3>&1; ls /usr/sbin`;

async function install(state: string) {
  const box = '--unshare-user --ro-bind / / --dev /dev --tmpfs /etc --tmpfs /usr/sbin'.split(' ');
  const script = join(ROOT, 'deploy/apt-install');
  return (await run('bwrap', [...box, 'bash', '-c', MACHINE, script, state])).stdout;
}

describe('installing openssh-server', () => {
  const had = (status: string) => `touch /etc/init.d/ssh; echo ${status} >/etc/status`;
  for (const [when, state] of [
    ['on a fresh machine', ''],
    ['if apt then fails', 'touch /etc/fails'],
    ['if it was once removed', had('config-files')],
  ])
    it(`neither starts nor enables it ${when}`, async () =>
      assert.equal(await install(state), 'policy 101\nssh disable\n'));

  it("leaves the machine's own as it was", async () =>
    assert.equal(await install(had('installed')), 'policy 101\n'));
});
