import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, it } from 'node:test';
import { Chat } from '../support/chat.ts';
import { newPerson, newScene, unique } from '../support/fixtures.ts';
import { useStack } from '../support/stack.ts';
import { parked, runTool, startTools, viaUseTool } from '../support/tools.ts';

describe('projects', () => {
  const stack = useStack();

  async function newProject(fields = {}) {
    const [owner, colleague] = [await newPerson(stack), await newPerson(stack)];
    const { model, agent } = await newScene(stack, { agent: { visibility: 'team' } });
    const project = await owner.create('/api/projects', { name: unique('project-'), ...fields });
    const chatOf = async (person, fields: object = { project_id: project.id }) => ({
      model,
      chat: await Chat.create(person, agent.id, fields),
    });
    return { owner, colleague, project, path: `/api/projects/${project.id}`, chatOf };
  }

  const write = (scene, path: string, content = 'text') =>
    runTool(scene, 'write_file', { path, content });
  const listing = async (scene) => (await runTool(scene, 'list_files')).text;
  const isOnDisk = (name: string) =>
    readdirSync(`${stack.home}/folders`, { recursive: true }).some((path) => path.endsWith(name));

  it("keep their files, and each person's own, from everyone else until shared", async () => {
    const { owner, colleague, project, path, chatOf } = await newProject();
    await write(await chatOf(owner), 'plan');
    await write(await chatOf(owner, {}), 'diary');
    assert.equal(await listing(await chatOf(owner, {})), 'diary (4 bytes)\n');

    const stranger = await chatOf(colleague, {});
    assert.match(await listing(stranger), /empty/);
    for (const [person, id] of [
      [colleague, project.id],
      [stack.admin, project.id],
      [colleague, owner.id],
    ])
      await assert.rejects(chatOf(person, { project_id: id }), /not 404/);
    const lookUp = () => runTool(stranger, ...viaUseTool('projects_get', { id: project.id }));
    assert.match((await lookUp()).text, /No such project/);

    assert.deepEqual(await owner.patch(path, { visibility: 'team' }), {
      ...project,
      visibility: 'team',
    });
    assert.match((await lookUp()).text, RegExp(project.name));
    const guest = await chatOf(colleague);
    assert.equal(await listing(guest), 'plan (4 bytes)\n');
    assert.match(await colleague.refused(403, 'PATCH', path, { name: 'Mine' }), /owner/);
    await colleague.refused(403, 'DELETE', path);

    assert.equal((await owner.patch(path, { name: 'Renamed' })).visibility, 'team');
    await owner.patch(path, { visibility: 'private' });
    assert.match((await guest.chat.askInVain('Read on.')).error, /no longer shared/);
  });

  it('give their AGENTS.md, or else CLAUDE.md, to the model however it was saved', async () => {
    const { owner, chatOf } = await newProject();
    const [scene, plain] = [await chatOf(owner), await chatOf(owner, {})];
    const system = async ({ chat, model }) => {
      await chat.ask('Hello');
      return model.calls.at(-1).prompt.system;
    };
    await write(plain, 'AGENTS.md', 'Not a project.');
    const bare = await system(plain);
    assert.equal(await system(scene), bare);

    await write(scene, 'Claude.MD', '\uFEFFUse tabs.\r\nBe brief.');
    await write(scene, 'agents.md', '\r\n');
    assert.equal(
      await system(scene),
      `${bare}\n\nThe project's instructions, from Claude.MD:\n\nUse tabs.\nBe brief.`,
    );

    await runTool(scene, 'shell', { command: 'yes 規則 | head -c 1M > agents.md' });
    const long = await system(scene);
    assert.match(long, /from agents.md:\n\n[規則\n]+\[It goes on: .* \d+\.\]$/);
    assert.ok(Buffer.byteLength(long) < bare.length + 33_000);

    await runTool(scene, 'shell', { command: 'ln -sf /usr/bin/ldd agents.md' });
    assert.match(await system(scene), /from Claude.MD/);
    await runTool(scene, 'shell', { command: 'rm Claude.MD' });
    assert.match(await system(scene), /could not be read.*outside your folder/);
  });

  it('take their files and their runs with them when deleted, and leave their chats', async () => {
    const { owner, colleague, path, chatOf } = await newProject({ visibility: 'team' });
    const [scene, name] = [await chatOf(colleague), unique('file-')];
    await write(scene, `deep/${name}`);
    const runId = await startTools(scene, viaUseTool('wait', { seconds: 600 }));
    await parked(scene.chat, runId);
    assert.ok(isOnDisk(name));

    await owner.delete(path);
    assert.ok(!isOnDisk(name));
    await scene.chat.ended(runId, 'cancelled');
    assert.equal((await scene.chat.get()).project_id, null);
    await owner.refused(404, 'GET', path);
  });

  it('stay, and their chats go on, while the sandbox is down', async () => {
    const { owner, project, path, chatOf } = await newProject();
    const scene = await chatOf(owner);
    await stack.launcher.down('sandbox');

    assert.match(await owner.refused(503, 'DELETE', path), /sandbox/i);
    assert.deepEqual(await owner.get(path), project);
    const result = await write(scene, 'note');
    assert.ok(result.is_error && /sandbox/i.test(result.text), result.text);
    assert.match(scene.model.calls.at(-1).prompt.system, /instructions.*could not be read/);
  });
});
