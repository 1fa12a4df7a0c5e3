// Usage: tsx campaign/checker/main.ts JOURNAL DATABASE_URL
// Judges a campaign by its journal and the database that it left, and exits with 1 on a violation.

import pg from 'pg';
import { gatherEvidence } from './evidence.ts';
import { judge } from './rules.ts';
import { summary } from './summary.ts';

const SHOWN = 5;

const [journal, connectionString] = process.argv.slice(2);
if (!connectionString) throw new Error('Give the journal, and the URL of the database.');
const database = new pg.Client({ connectionString });
await database.connect();
const evidence = await gatherEvidence(journal, database).finally(() => database.end());

console.log(`\n${[...summary(evidence)].join('\n')}\n`);
for (const { rule, violations } of judge(evidence)) {
  console.log(violations.length > 0 ? `BROKEN ${rule}: ${violations.length}` : `kept   ${rule}`);
  for (const violation of violations.slice(0, SHOWN)) console.log(`         ${violation}`);
  if (violations.length > 0) process.exitCode = 1;
}
