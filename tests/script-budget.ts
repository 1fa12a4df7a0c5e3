// Holds the built app to web/budget.json, for `make lint`: the size of the script that a first visit to
// a chat downloads, as nginx sends it, and the libraries that must not be part of that.
import { readFileSync, statSync } from 'node:fs';

interface Budget {
  first_visit_kb: number;
  /** Names, or scopes as `@scope/*`. */
  lazy_packages: string[];
}

/** What vite.config.ts notes of each script. */
interface Chunk {
  isEntry: boolean;
  imports: string[];
  packages: string[];
}

const [build = '../build', budgetFile = '../web/budget.json'] = process.argv.slice(2);
const read = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));
const budget = read(budgetFile) as Budget;
const chunks = read(`${build}/web-chunks.json`) as Record<string, Chunk>;

// A set's loop also visits what is added during it.
const eager = new Set(Object.keys(chunks).filter((file) => chunks[file]?.isEntry));
for (const file of eager) chunks[file]?.imports.forEach((other) => eager.add(other));

const isLazy = (name: string) =>
  budget.lazy_packages.some((lazy) => lazy === name || lazy === name.replace(/\/.*/, '/*'));
const faults = [...eager].flatMap((file) =>
  (chunks[file]?.packages ?? [])
    .filter(isLazy)
    .map((name) => `${name} must load lazily, but is in ${file}.`),
);

const kb =
  [...eager].reduce((sum, file) => sum + statSync(`${build}/web/${file}.gz`).size, 0) / 1000;
const verdict = `A first visit to a chat takes ${kb.toFixed(1)} kB of script, of ${budget.first_visit_kb} kB allowed.`;
if (kb > budget.first_visit_kb) faults.push(`${verdict} Load more of it lazily.`);

console.log(faults.length > 0 ? faults.join('\n') : `  size  ${verdict}`);
process.exitCode = faults.length > 0 ? 1 : 0;
