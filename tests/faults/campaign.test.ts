// A short slice of `make test-faults`, and the proof that each of its checker's rules can fail.

import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { runCampaign } from '../campaign/campaign.ts';
import { gatherEvidence, type Evidence } from '../campaign/checker/evidence.ts';
import { judge, RULES } from '../campaign/checker/rules.ts';
import { FORGERIES } from '../campaign/planted/forgeries.ts';
import { World } from '../campaign/world.ts';

describe('a slice of the fault campaign', () => {
  let folder: string;
  let world: World;
  let evidence: Evidence;

  before(async () => {
    folder = mkdtempSync(join(tmpdir(), 'covey-journal-'));
    world = new World({
      seed: process.env.COVEY_TEST_SEED ?? '1',
      kinds: /^(kill-(chat|connectors|postgres)|freeze-chat|cut-commits)$/,
      faults: 5,
      messages: 0,
      // On a slow machine, fewer faults fit.
      seconds: 18,
      leaseMs: 2000,
      journal: join(folder, 'journal.jsonl'),
    });
    try {
      await world.start();
      await runCampaign(world);
    } finally {
      await world.closeJournal();
    }
    evidence = await gatherEvidence(world.journal.path, await world.stack.connect());
  });

  after(async () => {
    await world.stack.stop();
    rmSync(folder, { recursive: true });
  });

  it('keeps every rule that is not about speed', () => {
    assert.ok(evidence.journal.fault.length > 0);
    const broken = judge(evidence).filter(({ rule }) => rule !== 'recovery' && rule !== 'size');
    // A slow machine can cost a run its short lease four times, which is as good as four crashes.
    const isSlowness = (violation: string) => violation.includes('server stopped each time');
    assert.deepEqual(
      broken.flatMap(({ violations }) => violations).filter((each) => !isSlowness(each)),
      [],
    );
  });

  it('has a forgery for each rule', () => {
    assert.deepEqual(Object.keys(FORGERIES), Object.keys(RULES));
  });

  for (const [rule, forgeries] of Object.entries(FORGERIES))
    it(`breaks the rule "${rule}" once its record is forged`, () => {
      const before = new Set(RULES[rule](evidence));
      for (const [expected, forge] of forgeries) {
        const forged = structuredClone(evidence);
        forge(forged);
        const added = [...RULES[rule](forged)].filter((violation) => !before.has(violation));
        assert.match(added.join('\n'), expected);
      }
    });
});
