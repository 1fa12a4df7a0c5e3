import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { drip, Gate, refuse, say, stall, throttle } from '../fakes/scripts.ts';
import { eventually } from '../support/eventually.ts';
import { newAgent, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { useChats } from './scene.ts';

describe('a chat in the browser', () => {
  const stack = useStack();
  const openChat = useChats(stack);

  it('streams a reply, keeps its reasoning folded, and shows its cost', async (t) => {
    const { tab, page, model } = await openChat(t, { contextTokens: 10_000 });
    const gate = new Gate();
    model.next(async (call) => {
      call.think('Weighing it up');
      await gate.hold('First half,', ' second half.')(call);
      call.finish({ input: 2000, output: 500, truncated: true });
    });
    await tab.send('Go on');
    await tab.shows(tab.replies, ['First half,']);
    assert.equal(await page.getByText('Weighing it up').isVisible(), false);
    await page.getByText('Reasoning').click();

    gate.open();
    await tab.shows(tab.replies, ['First half, second half.']);
    await tab.sees('length limit');
    await tab.sees('Weighing it up');
    await tab.button('Context 25% cost $0.0090').click();
    await tab.sees('2,500 of 10,000 tokens');
  });

  it('renders Markdown with highlighted code that can be copied', async (t) => {
    const code = 'int main(void) { return 1 < 2; }';
    const markdown = `## Plan\n\n- **bold** &amp; [docs](https://example.com/a)\n\n|a|b|\n|-|-|\n|1|2|\n\n\`\`\`c\n${code}\n\`\`\``;
    const { tab, page } = await openChat(t, { script: say(markdown) });
    await tab.send('Show me');
    await tab.shows(page.locator('.hljs-keyword'), ['return']);
    await tab.shows(tab.replies.locator('h3, li, td'), ['Plan', 'bold & docs', '1', '2']);
    assert.equal(await tab.link('docs').getAttribute('href'), 'https://example.com/a');

    for (const [button, text] of [
      ['Copy code', code],
      ['Copy reply', markdown],
    ]) {
      await tab.button(button).click();
      await eventually(
        async () => (await page.evaluate(() => navigator.clipboard.readText())) === text,
      );
    }
  });

  it('draws Markdown that comes in pieces as it draws the whole', async (t) => {
    const markdown =
      'Title\n===\n\n1. one\n\n2. two\n\n   more\n\n|a|b|\n|-|-|\n|1|2|\n\n```\nx\n\ny\n```\n\n> said\nlazily\n\nThe end';
    const { tab, page, model } = await openChat(t);
    const gate = new Gate();
    model.next(async (call) => {
      await drip(markdown, 20)(call);
      await gate.opened;
    });
    await tab.send('Slowly');
    await tab.sees('The end');
    const streamed = await tab.replies.innerHTML();
    gate.open();
    await tab.button('Copy reply').waitFor();
    await page.reload();
    assert.equal(streamed, await tab.replies.innerHTML());
  });

  it('keeps markup as text, and loads nothing that a model names', async (t) => {
    const { tab, page } = await openChat(t);
    const requested: string[] = [];
    page.on('request', (request) => requested.push(request.url()));
    const markup = '<img src="/named" onerror="alert(1)"> <script>alert(2)</script>';
    await tab.send(
      `${markup}\n\n<iframe src="/named"></iframe>\n\n[click](javascript:alert(3)) [here](/named) ![chart](${stack.url}/named)`,
    );

    await tab.sees(markup, tab.replies);
    await tab.sees('<iframe src="/named"></iframe>', tab.replies);
    await tab.sees('<img src=', page.getByRole('heading', { level: 1 }));
    await tab.shows(tab.replies.locator('a'), ['Image: chart']);
    assert.equal(await page.locator('#root').locator('img, script, iframe').count(), 0);
    assert.deepEqual(
      requested.filter((url) => url.includes('named')),
      [],
    );
  });

  it('stops a reply, keeps what was written, and retries it', async (t) => {
    const { tab, page, model } = await openChat(t);
    model.next(stall('A beginning'));
    await tab.send('Talk');
    await tab.shows(tab.replies, ['A beginning']);
    await tab.button('Stop').click();
    await tab.sees('Stopped');
    await model.calls[0].closed;
    await tab.shows(tab.replies, ['A beginning']);

    await tab.button('Retry').click();
    await tab.shows(tab.replies, ['You said: Talk']);
    await tab.shows(tab.questions, ['Talk']);
    assert.equal(await page.getByText('Stopped').count(), 0);
  });

  it('shows why a reply failed, also after a reload, and retries it', async (t) => {
    const { tab, page, model } = await openChat(t);
    model.next(refuse(400, 'The moon is in the way.'));
    await tab.send('Try');
    await tab.sees('The moon is in the way.');
    await page.reload();
    await tab.sees('The moon is in the way.');
    await tab.button('Retry').click();
    await tab.shows(tab.replies, ['You said: Try']);
    assert.equal(await page.getByRole('alert').count(), 0);
  });

  it('says when it is waiting to try the model again', async (t) => {
    const { tab, page, model } = await openChat(t);
    model.next(throttle(50));
    await tab.send('Hurry');
    await tab.sees(/trying again/i);
    await tab.composer.press('Escape');
    await tab.sees('Stopped');
    assert.equal(await page.getByText(/trying again/i).count(), 0);
  });

  it('queues messages behind a reply, and one can be removed', async (t) => {
    const { tab, page, model } = await openChat(t);
    const gate = new Gate();
    model.next(gate.hold());
    for (const text of ['one', 'two', 'three']) await tab.send(text);
    await tab.button('Remove').nth(1).waitFor();
    await page.reload();
    await tab.button('Remove').first().click();
    await tab.sees('Not sent');

    gate.open();
    await tab.shows(tab.replies, ['You said: one', 'You said: three']);
    await tab.button('Send again').click();
    await tab.shows(tab.replies, ['You said: one', 'You said: three', 'You said: two']);
    await tab.shows(tab.questions, ['one', 'three', 'two']);
  });

  it('interrupts a reply with "Send now"', async (t) => {
    const { tab, model } = await openChat(t);
    model.next(stall('Going the wrong way'), say('Turning back'));
    await tab.send('Left');
    await tab.shows(tab.replies, ['Going the wrong way']);
    await tab.composer.fill('No, right');
    await tab.button('Send now').click();
    await tab.shows(tab.replies, ['Going the wrong way', 'Turning back']);
    await tab.sees('Stopped');
  });

  it('edits and regenerates in branches, and leaves the original alone', async (t) => {
    const { tab, model, chat } = await openChat(t);
    await chat.ask('one');
    await chat.ask('two');
    await tab.button('Edit in a new branch').nth(1).click();
    await tab.fill({ 'Edit your message': 'deux' });
    await tab.button('Send in a new branch').click();
    await tab.shows(tab.replies, ['You said: one', 'You said: deux']);

    await tab.link('Open the original').click();
    await tab.shows(tab.replies, ['You said: one', 'You said: two']);
    model.next(say('Another go'));
    await tab.button('Regenerate in a new branch').last().click();
    await tab.shows(tab.replies, ['You said: one', 'Another go']);
    await tab.shows(tab.questions, ['one', 'two']);
  });

  it('titles, renames and deletes a chat, and the list follows', async (t) => {
    const { tab, page, chat } = await openChat(t);
    tab.expectErrors(/status of 404/);
    const [first, second] = [unique('First '), unique('Second ')];
    await chat.ask(first);
    await tab.link(first).waitFor();

    await tab.choose('Chat options', 'Rename');
    await tab.fill({ Title: second });
    await page.keyboard.press('Enter');
    await tab.seesHeading(second);
    await tab.link(second).waitFor();

    await tab.choose('Chat options', 'Delete');
    await tab.button('Delete', tab.dialog).click();
    await tab.seesHeading('What shall we work on?');
    await tab.link(second).waitFor({ state: 'detached' });
    await page.goto(`/chats/${chat.id}`);
    await tab.seesHeading('This chat is not here');
  });

  it('goes on with another agent after its own is deleted', async (t) => {
    const { tab, page, agent, provider } = await openChat(t);
    const other = await newAgent(stack.admin, provider);
    await stack.admin.delete(`/api/agents/${agent.id}`);
    await page.reload();
    await tab.sees('agent was deleted');
    await tab.choose('Choose an agent', other.name);
    await tab.button(`Agent: ${other.name}`).waitFor();
    await tab.send('Still there?');
    await tab.shows(tab.replies, ['You said: Still there?']);
  });
});
