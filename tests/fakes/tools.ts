// The rules for tools that every format shares.

import { demand, type Prompt, type Tool } from './format.ts';

export const NAME = /^[A-Za-z0-9_-]{1,64}$/;

function checkSchema(schema, tool: string) {
  const invalid = `Invalid schema for function '${tool}'`;
  demand(schema && typeof schema === 'object', `${invalid}: a schema must be an object.`);
  const properties = schema.properties ?? {};
  for (const name of schema.required ?? [])
    demand(name in properties, `${invalid}: '${name}' is required but not defined.`);
  if ([schema.type].flat().includes('array')) demand(schema.items, `${invalid}: missing items.`);
  // llama.cpp's limit, from the grammar that it makes of a schema.
  demand(!(schema.maxLength >= 2000), `${invalid}: failed to parse grammar.`);
  for (const inner of [schema.items, ...Object.values(properties), ...(schema.anyOf ?? [])])
    if (inner) checkSchema(inner, tool);
}

function checkOffer(tools: Tool[]) {
  demand(tools.length <= 128, "'tools' may have at most 128 entries.");
  demand(new Set(tools.map(({ name }) => name)).size === tools.length, 'Names must be unique.');
  for (const { name, parameters } of tools) {
    demand(NAME.test(name), `Invalid function name: '${name}'.`);
    demand(parameters?.type === 'object', `The schema of '${name}' must be of type object.`);
    checkSchema(parameters, name);
  }
}

function isObject(text: string) {
  try {
    return Object.getPrototypeOf(JSON.parse(text)) === Object.prototype;
  } catch {
    return false;
  }
}

export function checkTools({ tools, messages }: Prompt) {
  checkOffer(tools);
  const seen = new Set<string>();
  const open = new Set<string>();
  for (const { role, callId = '', calls = [] } of messages) {
    if (role === 'tool') demand(open.delete(callId), `The result '${callId}' answers no call.`);
    else demand(!open.size, `Calls must be followed at once by their results: ${[...open]}.`);
    for (const { id, name, arguments: text } of calls) {
      demand(tools.length, 'Calls in the messages need a list of functions.');
      demand(id && !seen.has(id), `The ids of calls must be unique: '${id}'.`);
      demand(NAME.test(name), `Invalid function name in a call: '${name}'.`);
      demand(isObject(text), 'The arguments of a call must be a JSON object.');
      seen.add(id);
      open.add(id);
    }
  }
  demand(!open.size, `Calls must be followed at once by their results: ${[...open]}.`);
}
