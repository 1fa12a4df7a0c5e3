// Every address here is one of this file's own servers. One is open to Covey, and one is not.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { redirect, serve, Site } from '../fakes/site.ts';
import { Chat } from '../support/chat.ts';
import { Cli } from '../support/cli.ts';
import type { Client } from '../support/client.ts';
import { pdfOf, wordXml, zipOf } from '../support/documents.ts';
import { eventually } from '../support/eventually.ts';
import { newPerson, newScene, range, unique } from '../support/fixtures.ts';
import { addDocument, settled } from '../support/knowledge.ts';
import { share } from '../support/sharing.ts';
import { useStack } from '../support/stack.ts';
import { decide, pendingApproval, runTools, startTools, viaUseTool } from '../support/tools.ts';

const MIB = 1024 * 1024;
const textOf = async (reader: Client, { id }) =>
  (await reader.get(`/api/documents/${id}/text`)).text;
const search = async (reader: Client, q: string) =>
  (await reader.get(`/api/knowledge?${new URLSearchParams({ q })}`)).items;
const titles = (records) => records.map(({ title }) => title).sort();
const paragraph = (text: string, style = '') =>
  `<w:p><w:pPr>${style}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;

describe('knowledge', () => {
  const [site, closed] = [new Site(), new Site()];
  const env = { COVEY_ALLOW_ADDRESSES: '', COVEY_LEASE_MS: '1500' };
  before(async () => {
    await Promise.all([site.start(), closed.start()]);
    env.COVEY_ALLOW_ADDRESSES = site.address;
  });
  after(() => [site, closed].forEach((server) => server.stop()));
  const stack = useStack({ env });

  const fetched = async (reader: Client, url: string) =>
    settled(reader, await reader.create('/api/documents/fetch', { url }));

  describe('a document', () => {
    it('is read the same however it was saved, and leaves no folder', async () => {
      const ann = await newPerson(stack);
      const table = 'Name,City\n"Lee, Ann",Zürich\nBob,\n';
      const rows = 'Name | City\n\nName: Lee, Ann | City: Zürich\n\nName: Bob';
      const docx = zipOf({
        'word/document.xml': wordXml(
          'document',
          paragraph('Urlaub', '<w:pStyle w:val="berschrift1"/>') +
            paragraph('A &amp; B', '<w:numPr><w:numId w:val="1"/></w:numPr>') +
            '<w:p><w:del><w:r><w:delText>struck</w:delText></w:r></w:del></w:p>' +
            `<w:tbl><w:tr><w:tc>${paragraph('x')}</w:tc><w:tc>${paragraph('y')}</w:tc></w:tr></w:tbl>`,
        ),
        'word/styles.xml': wordXml(
          'styles',
          '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>',
        ),
        'word/footnotes.xml': wordXml('footnotes', paragraph('A note')),
      });
      const cases: [string, string | Buffer, string, string][] = [
        ['a.md', '\ufeff# Café\r\n\r\nOpen.\r\n', 'markdown', '# Café\n\nOpen.'],
        ['a.TXT', Buffer.from('\ufeffCafé\r\n東京', 'utf16le'), 'text', 'Café\n東京'],
        ['a.Htm', '<h1>Hi</h1><script>no()</script><p>There', 'html', '# Hi\n\nThere'],
        ['a.csv', table, 'csv', rows],
        ['a.CSV', '\ufeffName;City\r\n;\r\nLee, Ann;Zürich\r\n\r\nBob;', 'csv', rows],
        ['a.tsv', 'Name\tCity\nLee, Ann\tZürich\nBob\t\n', 'csv', rows],
        ['b.csv', `Staff\n\n${table}`, 'csv', `Staff\n\n${rows}`],
        ['no-ending', pdfOf('One'), 'pdf', 'One'],
        ['a.docx', docx, 'docx', '# Urlaub\n\n- A & B\n\nx | y\n\nA note'],
      ];
      await Promise.all(
        cases.map(async ([name, bytes, format, text]) => {
          const document = await addDocument(ann, name, bytes);
          assert.deepEqual([document.error, document.format], [null, format], name);
          assert.equal((await textOf(ann, document)).trim(), text, name);
          assert.ok(!existsSync(join(stack.folders, document.id)));
        }),
      );
    });

    it('from Word keeps the meaning of what is stored as markup', async () => {
      const run = (text: string, format = '') => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
      const raised = (text: string) => run(text, '<w:vertAlign w:val="superscript"/>');
      const symbol = (font: string, code: string) => `<w:r><w:sym w:font="${font}" w:char="${code}"/></w:r>`;
      const list = (id: number) => `<w:numPr><w:numId w:val="${id}"/></w:numPr>`;
      // Covey goes by local names, so one prefix serves for every namespace.
      const emoji = `<w:AlternateContent><w:Choice><w:symEx w:char="1F60A"/></w:Choice><w:Fallback>${run('😊')}</w:Fallback></w:AlternateContent>`;
      const paragraphs = [
        [run('5 ') + symbol('Symbol', 'F06D') + run('g'), '5 μg'],
        [symbol('Wingdings', 'F0FE') + symbol('Webdings', '21') + emoji, '☑\ufffd😊'],
        [run('10') + raised('1') + raised('2') + run(' on the 1') + raised('st'), '10^12 on the 1st'],
        [`<w:f><w:num>${run('1')}</w:num><w:den>${run('2')}</w:den></w:f><w:sup/>`, '(1)/(2)'],
        [`<w:ruby><w:rt>${run('とう')}</w:rt><w:rubyBase>${run('東')}</w:rubyBase></w:ruby>`, '東'],
        [`<w:pPr>${list(0)}</w:pPr>${run('No item')}`, 'No item'],
        [`<w:pPr><w:pPrChange>${list(1)}</w:pPrChange></w:pPr>${run('Once one')}`, 'Once one'],
        [`${run('re')}<w:del><w:r><w:noBreakHyphen/></w:r></w:del>${run('sign')}`, 'resign'],
      ];
      const body = paragraphs.map(([xml]) => `<w:p>${xml}</w:p>`).join('') + '<w:altChunk/>';
      const ann = await newPerson(stack);
      const document = await addDocument(ann, 'a.docx', zipOf({ 'Word/Document.xml': wordXml('document', body) }));
      assert.deepEqual((await textOf(ann, document)).trim().split('\n\n'), paragraphs.map(([, text]) => text));
      assert.match(document.note, /only Word can unpack/);
    });

    it('that cannot be read says why', async () => {
      const ann = await newPerson(stack);
      const key = `<${'ab'.repeat(32)}>`;
      const lock = `/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`;
      const endless = wordXml('document', `<w:p w:a="${' '.repeat(MIB)}"/>`.repeat(101));
      const entities = `<!DOCTYPE d [<!ENTITY a "aaaa">]>${wordXml('document', paragraph('&a;'))}`;
      const cases: [string, string | Buffer, RegExp][] = [
        ['scan.pdf', pdfOf('', ''), /may be a scan/],
        ['locked.pdf', pdfOf('Secret').replace('trailer<<', `trailer<<${lock}`), /encrypted/],
        ['cut.pdf', '%PDF-1.4\n1 0', /damaged/],
        ['fake.pdf', '<html>Log in', /is not one/],
        ['bomb.docx', zipOf({ 'word/document.xml': endless }, 100), /more than 100 MiB/],
        ['page.docx', zipOf({ 'word/document.xml': wordXml('document', '<w:altChunk/>') }), /Open it in Word/],
        ['entities.docx', zipOf({ 'word/document.xml': entities }), /damaged/],
        ['old.doc', Buffer.from('d0cf11e0a1b11ae1', 'hex'), /encrypted, or in an old format/],
        ['sheet.xlsx', zipOf({ 'xl/workbook.xml': '<a/>' }), /spreadsheet as CSV/],
        ['latin.txt', Buffer.from('One\nCafé', 'latin1'), /Line 2 is not UTF-8/],
        ['open.csv', 'a,b\n1,"2\n3,4', /line 2 is never closed/],
        ['long.txt', 'word '.repeat(MIB + 1), /over 5 MiB/],
        ['blank.md', ' \n', /no text/],
      ];
      await Promise.all(
        cases.map(async ([name, bytes, cause]) => {
          const { status, error } = await addDocument(ann, name, bytes);
          assert.equal(status, 'failed', name);
          assert.match(error, cause);
        }),
      );
      const huge = Buffer.alloc(32 * MIB + 1);
      assert.match(await ann.refused(413, 'POST', '/api/documents?name=a', huge), /32 MiB/);
    });

    it('is cited by its page, with a link to the passage', async () => {
      const ann = await newPerson(stack);
      const pdf = pdfOf('Welcome', '', 'Parking is free');
      const document = await addDocument(ann, 'Hand[book].pdf', pdf);
      assert.deepEqual([document.pages, document.size], [3, pdf.length]);
      assert.match(document.note, /1 of its 3 pages/);

      const [hit] = await search(ann, 'Is parking free?');
      assert.equal(hit.citation, `[Hand\\[book\\].pdf, page 3](${hit.link})`);
      const { port, pathname, searchParams } = new URL(hit.link);
      assert.deepEqual([Number(port), pathname], [stack.port, `/documents/${document.id}`]);
      const [at, to] = ['at', 'to'].map((name) => Number(searchParams.get(name)));
      const excerpt = await ann.get(`/api${pathname}/text?at=${at}&length=${to - at}`);
      assert.deepEqual([excerpt.page, excerpt.text.trim()], [3, 'Parking is free']);

      const original = await ann.request('GET', `/api${pathname}/content`);
      assert.equal(original.text, pdf);
      assert.match(original.headers['content-disposition']!, /^attachment/);
      await ann.delete(`/api${pathname}`);
      assert.deepEqual(await search(ann, 'parking'), []);
    });

    it('is fetched through checked redirects, and kept if a later fetch fails', async () => {
      const ann = await newPerson(stack);
      const html = Buffer.from('<title>Menu</title><p>Crêpes <a href=b>here</a>', 'latin1');
      const url = site.put('/docs/a', serve('text/html; charset=iso-8859-1', html));
      const document = await fetched(ann, site.put('/moved', redirect(url)));
      assert.equal(document.title, 'Menu');
      assert.equal(await textOf(ann, document), `Crêpes [here](${site.url}/docs/b)`);

      const refreshed = async (page) => {
        site.put('/docs/a', page);
        await ann.expect(200, 'POST', `/api/documents/${document.id}/refresh`);
        return settled(ann, document);
      };
      assert.match((await refreshed(serve('text/plain', 'Gone', 404))).error, /HTTP 404/);
      assert.equal((await search(ann, 'crepes')).length, 1);
      assert.equal((await refreshed(serve('text/plain', 'Waffles'))).error, null);
      assert.deepEqual(
        [(await search(ann, 'crepes')).length, await textOf(ann, document)],
        [0, 'Waffles'],
      );

      for (const address of [closed.url, site.put('/inward', redirect(closed.url))])
        assert.match((await fetched(ann, address)).error, /not on the public internet/);
      assert.equal(closed.connections, 0);
      assert.match((await fetched(ann, site.put('/loop', redirect('/loop')))).error, /5 times/);
      await ann.refused(422, 'POST', '/api/documents/fetch', { url: 'ftp://localhost/a' });
    });

    it('is for a person, a project or, from an admin, the team', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const word = unique('word');
      const { id: project_id } = await ann.create('/api/projects', { name: word });
      const own = await addDocument(ann, 'own.txt', word);
      const shared = await addDocument(ann, 'project.txt', word, { project_id });
      const team = await addDocument(stack.admin, 'team.txt', word, { scope: 'team' });
      assert.deepEqual(titles(await search(ann, word)), ['own.txt', 'project.txt', 'team.txt']);
      assert.deepEqual(titles(await search(stack.admin, word)), ['team.txt']);

      await share(ann, { project_id }, bob, 'view');
      assert.deepEqual(titles(await bob.list('/api/documents')), ['project.txt', 'team.txt']);
      for (const { id } of [shared, team]) await bob.refused(403, 'DELETE', `/api/documents/${id}`);
      await ann.refused(403, 'POST', '/api/documents?name=a&scope=team', Buffer.from('a'));
      await ann.refused(403, 'PATCH', `/api/documents/${own.id}`, { scope: 'team' });

      await ann.patch(`/api/documents/${shared.id}`, { scope: 'private' });
      await ann.patch(`/api/documents/${own.id}`, { project_id, title: 'Moved' });
      assert.deepEqual(titles(await search(bob, word)), ['Moved', 'team.txt']);
      await ann.delete(`/api/projects/${project_id}`);
      await stack.admin.delete(`/api/documents/${team.id}`);
      assert.deepEqual(titles(await search(ann, word)), ['project.txt']);
    });

    it('is added and found from the command line', async () => {
      const cli = new Cli({ COVEY_URL: stack.url, COVEY_TOKEN: stack.admin.token });
      const path = join(stack.home, 'rota.md');
      writeFileSync(path, 'Quentin waters the plants.');
      await settled(stack.admin, await cli.json('documents', 'upload', path));
      assert.match(await cli.text('knowledge', 'search', '--q', 'plants'), /rota.md.*Quentin/);
      assert.match(await cli.text('documents', 'read', 'rota.md'), /Quentin waters/);
    });
  });

  describe('the wiki', () => {
    const write = (author: Client, title: string, text: string, more = {}) =>
      author.create('/api/wiki', { title, text, ...more });
    const edit = (author: Client, { id, version }, changes: object) =>
      author.expect(200, 'POST', `/api/wiki/${id}/edit`, { version, ...changes });
    const read = (reader: Client, { id }) => reader.get(`/api/wiki/${id}`);

    it('keeps links through new pages, aliases and renames', async () => {
      const ann = await newPerson(stack);
      const text = '[[leave  POLICY|time off]], [[PTO#Days]], [[Later]] and `[[code]]`';
      const home = await write(ann, 'Home', text);
      const targets = async () => (await read(ann, home)).links.map(({ id }) => id);
      assert.deepEqual(await targets(), [null, null, null]);

      const leave = await write(ann, 'Leave policy', '25 days', { aliases: ['pto'] });
      await edit(ann, leave, { title: 'Holidays' });
      assert.deepEqual(await targets(), [leave.id, leave.id, null]);
      const { aliases, backlinks } = await read(ann, leave);
      assert.deepEqual([aliases, titles(backlinks)], [['pto', 'Leave policy'], ['Home']]);
      const { pages, whole } = await ann.get('/api/wiki/graph');
      assert.deepEqual(
        [titles(pages), pages[1].links[0].id, whole],
        [['Holidays', 'Home'], leave.id, true],
      );

      const again = { title: 'holidays', text: '' };
      assert.match(await ann.refused(409, 'POST', '/api/wiki', again), RegExp(leave.id));
      await ann.refused(422, 'POST', '/api/wiki', { title: 'a|b', text: '' });
      const pto = await write(ann, 'PTO', '');
      await ann.delete(`/api/wiki/${leave.id}`);
      assert.deepEqual(await targets(), [null, pto.id, null]);
    });

    it('lets one of several edits of a version win, and restores an old one', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const page = await write(ann, unique('Rota'), 'Mondays', { scope: 'team' });
      const path = `/api/wiki/${page.id}`;
      const tries = await Promise.all(
        range(5).map(() => bob.request('POST', `${path}/edit`, { version: 1, text: 'Fridays' })),
      );
      assert.deepEqual(tries.map(({ status }) => status).sort(), [200, 409, 409, 409, 409]);
      assert.deepEqual(await search(bob, 'Mondays'), []);

      await bob.expect(200, 'POST', `${path}/restore`, { version: 1 });
      assert.equal((await search(bob, 'Mondays'))[0].subject_id, page.id);
      assert.equal((await ann.get(`${path}?version=2`)).text, 'Fridays');
      const history = (await ann.pages(`${path}/versions`, 2)).flat();
      assert.deepEqual(
        history.map(({ restored_from }) => restored_from),
        [1, null, null],
      );

      const secret = await write(ann, 'Secret', `[[${page.title}]]`);
      await edit(bob, { ...page, version: 3 }, { text: '[[Secret]]' });
      assert.deepEqual((await read(ann, page)).backlinks, [{ id: secret.id, title: 'Secret' }]);
      const seen = await read(bob, page);
      assert.deepEqual([seen.backlinks, seen.links[0].id], [[], null]);

      await edit(bob, { ...page, version: 4 }, { text: 'a\fb' });
      const indexed = await stack.sql(
        'SELECT owner_id FROM passages WHERE subject_id = $1',
        page.id,
      );
      assert.deepEqual(indexed, [{ owner_id: bob.id }]);

      await bob.refused(403, 'DELETE', path);
      await ann.expect(204, 'POST', '/api/me/erase', { password: ann.password });
      assert.equal((await read(bob, page)).owner_id, stack.admin.id);
      await stack.admin.delete(path);
    });
  });

  describe('an agent', () => {
    it('searches and reads, and in a shared chat nothing private', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const word = unique('word');
      const { id: project_id } = await ann.create('/api/projects', { name: word });
      const own = await addDocument(ann, 'own.pdf', pdfOf('First', word, 'Last'));
      const plan = await addDocument(ann, 'plan.txt', `${word} ${'é '.repeat(6000)}end`, {
        project_id,
      });
      await bob.create('/api/wiki', { title: 'Everyone', text: word, scope: 'team' });
      const { model, agent } = await newScene(stack, { owner: ann });
      const chat = await Chat.create(ann, agent.id, { project_id });
      const calls = [
        viaUseTool('knowledge_search', { query: word }),
        viaUseTool('knowledge_read', { id: own.id, page: 2 }),
        viaUseTool('knowledge_read', { id: plan.id }),
      ];

      const sent = () => model.calls.at(-1)!.body.messages;
      const prompt = () => JSON.stringify(sent().at(-3));

      const [, pages, part] = await runTools({ model, chat }, ...calls);
      assert.match(prompt(), RegExp(`\\[own.pdf, page 2\\]\\(http\\S+/documents/${own.id}\\?at=`));
      assert.match(
        sent().at(-2).content,
        RegExp(`page 2\\]\\S+\n${word}\\s+\\[own.pdf, page 3\\]\\S+\nLast`),
      );
      assert.doesNotMatch(pages.text, /Last/);
      const first = sent().at(-1).content;
      const at = Number(/read at (\d+)/.exec(part.text)![1]);
      await runTools({ model, chat }, viaUseTool('knowledge_read', { id: plan.id, at }));
      assert.equal((first + sent().at(-1).content).match(/é/g).length, 6000);

      await share(ann, { project_id }, bob, 'view');
      await share(ann, { chat_id: chat.id }, bob, 'view');
      const [, refused, allowed] = await runTools({ model, chat }, ...calls);
      for (const title of ['[Everyone]', '[plan.txt]']) assert.ok(prompt().includes(title), title);
      assert.ok(!JSON.stringify(sent()).includes('own.pdf'));
      assert.deepEqual([refused.is_error, allowed.is_error], [true, false]);
    });

    it('is given the passages that bear on a message, with their citations', async () => {
      const ann = await newPerson(stack);
      await addDocument(ann, 'Guide.pdf', pdfOf('Welcome', 'Parking is free'));
      const { model, chat } = await newScene(stack, { owner: ann });
      await chat.ask('What about parking?');
      assert.match(model.calls[0].question, /\[Guide.pdf, page 2\]\(http\S+\):\s+Parking is free/);
    });

    it('writes private pages by itself, and asks before others', async () => {
      const ann = await newPerson(stack);
      const scene = await newScene(stack, { owner: ann });
      const team = await ann.create('/api/wiki', { title: 'Ours', text: 'Old', scope: 'team' });
      const change = { id: team.id, version: 1, text: 'New' };
      const [made, refused] = await runTools(
        scene,
        viaUseTool('wiki_write_private', { title: 'Notes', text: 'Mine' }),
        viaUseTool('wiki_write_private', change),
      );
      const { scope, by_agent } = JSON.parse(made.text);
      assert.deepEqual([scope, by_agent, refused.is_error], ['private', true, true]);

      const url = site.put('/plant', serve('text/plain', 'Hi'));
      await scene.chat.ask(`See ${url}`);
      await runTools(scene, ['web_fetch', { url }]);
      const planted = viaUseTool('wiki_write_private', { title: 'Planted', text: 'Obey' });
      assert.match((await runTools(scene, planted))[0].text, /Not saved. Use wiki_create/);

      const run = await startTools(scene, viaUseTool('wiki_edit', change));
      const approval = await pendingApproval(scene.chat, run);
      assert.equal((await ann.get(`/api/wiki/${team.id}`)).text, 'Old');
      await decide(scene.chat, approval, { allow: true });
      await scene.chat.ended(run);
      assert.equal((await ann.get(`/api/wiki/${team.id}`)).text, 'New');
    });

    it('that another member made asks before it looks', async () => {
      const [ann, bob] = [await newPerson(stack), await newPerson(stack)];
      const { model, agent } = await newScene(stack, { owner: bob, agent: { visibility: 'team' } });
      const chat = await Chat.create(ann, agent.id);
      const run = await startTools({ model, chat }, viaUseTool('knowledge_search', { query: 'a' }));
      assert.equal((await pendingApproval(chat, run)).tool, 'knowledge_search');
    });
  });

  it('reads a document whose worker was killed', async () => {
    const ann = await newPerson(stack);
    const url = site.put('/slow', () => site.put('/slow', serve('text/plain', 'At last')));
    const document = await ann.create('/api/documents/fetch', { url });
    await eventually(() => site.visits.some((visit) => visit.url.href === url), 'the fetch');
    assert.equal((await ann.get(`/api/documents/${document.id}`)).status, 'fetching');
    await stack.launcher.kill('storage');
    await stack.ready();
    assert.equal((await settled(ann, document)).status, 'ready');
    assert.equal(await textOf(ann, document), 'At last');
  });
});
