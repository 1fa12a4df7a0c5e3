// A sample of one format of stored data: what a Covey of that format left behind, and what its API
// said of it. Each is a numbered folder here, made once by record.ts and never changed.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/launcher.ts';

export const SAMPLES = join(ROOT, 'tests/formats');
export const FORMATS = readdirSync(SAMPLES).filter((name) => /^\d+$/.test(name));
export const PASSPHRASE = { COVEY_BACKUP_PASSPHRASE: 'a sample, with nothing secret' };

export function sampleOf(format: string) {
  const file = (name: string) => join(SAMPLES, format, name);
  return {
    folder: file(''),
    /** From sha256sum, for the migrations that the format is made of. */
    migrations: file('migrations.sha256'),
    /** database.sql from pg_dump, master.key and folders/. */
    home: file('home.tar.zst'),
    encrypted: file('encrypted.backup'),
    plain: file('plain.backup'),
    /** The people's credentials, and the answers that they got. */
    answers: file('answers.json.gz'),
  };
}

export interface Answer {
  email: string;
  path: string;
  /** Parsed JSON, or the SHA-256 of anything else. */
  body: unknown;
}
