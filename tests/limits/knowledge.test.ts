// The limits on fetching and reading a document, and on the wiki's graph.

import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { redirect, serve, Site } from '../fakes/site.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, range, unique } from '../support/fixtures.ts';
import { addDocument, settled } from '../support/knowledge.ts';
import { useStack } from '../support/stack.ts';
import { MIB, trialsOn, whole } from './trials.ts';

describe('a limit on knowledge', () => {
  const site = new Site();
  const env = { COVEY_ALLOW_ADDRESSES: '', COVEY_LEASE_MS: '2000' };
  before(async () => {
    await site.start();
    env.COVEY_ALLOW_ADDRESSES = site.address;
  });
  after(() => site.stop());
  const stack = useStack({ env });
  const { holds, post } = trialsOn(stack);

  const put = (page: Parameters<Site['put']>[1]) => site.put(unique('/'), page);

  async function fetched(url: string) {
    const { error } = await settled(stack.admin, await post('/api/documents/fetch', { url }));
    assert.ok(!error, error);
  }

  holds(
    'a download',
    [32 * MIB, 320 * MIB],
    /32 MiB/,
    (size) => {
      const page = Buffer.alloc(size, ' ');
      page.write('<p>Hello');
      return fetched(put(serve('text/html', page)));
    },
    { cpuMs: 5000, mib: 300 },
  );

  holds('redirects', [5, 500], /5 times/, (count) =>
    fetched(range(count).reduce((url) => put(redirect(url)), put(serve('text/plain', 'Hello')))),
  );

  holds("a table's columns", [16_384, 1_000_000], /16384 columns/, async (count) => {
    const row = `${Array(count).fill('a').join()}\n`;
    const { error } = await addDocument(stack.admin, 'a.csv', row + row);
    assert.ok(!error, error);
  });

  it('reads a document at the fourth try, and gives up on one that needs more', async () => {
    const tries = [0, 0];
    const stalling = (i: number, stalls: number) =>
      put(
        (visit, response) => ++tries[i] > stalls && serve('text/plain', 'At last')(visit, response),
      );
    const lucky = await post('/api/documents/fetch', { url: stalling(0, 3) });
    const hopeless = await post('/api/documents/fetch', { url: stalling(1, Infinity) });
    for (const round of [1, 2, 3, 4]) {
      await eventually(() => tries.every((count) => count === round));
      if (round === 4) assert.equal((await settled(stack.admin, lucky)).status, 'ready');
      await stack.launcher.kill('storage');
    }
    assert.match((await settled(stack.admin, hopeless)).error, /cut off 4 times/);
    assert.deepEqual(tries, [4, 4]);
  });

  /** Someone with so many pages, each of which links to the first `links` titles. */
  async function newAuthor(pages: number, links: number) {
    const author = await newPerson(stack);
    await stack.sql(
      `WITH made AS (
         INSERT INTO wiki_pages (id, owner_id, scope, version, keys, link_keys, link_titles)
         SELECT gen_random_uuid(), $1, 'private', 1, ARRAY['p' || i], titles, titles
         FROM generate_series(1, $2) i,
           (SELECT ARRAY(SELECT 'p' || n FROM generate_series(1, $3) n) AS titles) links
         RETURNING id, keys)
       INSERT INTO wiki_versions (page_id, version, title, aliases, text, author_id, by_agent)
       SELECT id, 1, keys[1], '[]', '', $1, false FROM made`,
      ...[author.id, pages, links],
    );
    return author;
  }

  holds('the pages that are drawn', [300, 10_000], /Cut at 300\./, async (count) => {
    const graph = await (await newAuthor(count, 5)).get('/api/wiki/graph');
    whole(graph.pages.length, count, !graph.whole);
  });

  holds(
    'the links that are drawn',
    [30, 300],
    /Cut at 30\./,
    async (count) => {
      const graph = await (await newAuthor(count, 1000)).get('/api/wiki/graph');
      assert.ok(graph.pages.every(({ links }) => links.filter(({ id }) => id).length === count));
      whole(graph.pages.length, count, !graph.whole);
    },
    { cpuMs: 3000, mib: 48 },
  );
});
