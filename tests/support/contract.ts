// Checks responses against the OpenAPI document that the stack serves, so the two cannot drift.

import assert from 'node:assert/strict';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import type { Response } from './client.ts';

/** A reviver that makes a field which the document leaves out an error. */
const closeObjects = (_key: string, value) =>
  value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value;

const pointer = (...steps: (string | number)[]) =>
  `openapi#/${steps.map((step) => encodeURIComponent(`${step}`.replaceAll('/', '~1'))).join('/')}`;

export class Contract {
  private static readonly known = new Map<string, Contract>();
  readonly document;
  /** Each operation's own fields, with its method and path. */
  readonly operations;
  private readonly ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  });

  constructor(text: string) {
    this.document = JSON.parse(text);
    this.operations = Object.keys(this.document.paths).flatMap((path) =>
      Object.keys(this.document.paths[path]).map((method) => ({
        ...this.document.paths[path][method],
        method: method.toUpperCase(),
        path,
        pattern: new RegExp(`^${path.replace(/\{\w+\}/g, '[^/]+')}$`),
      })),
    );
    this.ajv.addFormat('line', /^[^\r\n]+$/);
    formats.default(this.ajv).addSchema(JSON.parse(text, closeObjects), 'openapi');
  }

  /** Stacks that serve the same document share its compiled schemas. */
  static of(text: string) {
    if (!this.known.has(text)) this.known.set(text, new Contract(text));
    return this.known.get(text)!;
  }

  /** Checks a value against one of the document's named records. */
  checkRecord(name: string, value: unknown) {
    this.validate(pointer('components', 'schemas', name), value, name);
  }

  check(method: string, target: string, response: Response) {
    const path = target.split('?')[0];
    const what = `${method} ${target} -> ${response.status} ${response.text.slice(0, 500)}`;
    assert.notEqual(response.status, 500, what);
    if (response.status >= 400) return checkError(path, response, what);
    if (!/^\/(api|v1)\//.test(path) || path === '/api/openapi.json') return;

    const matches = this.operations.filter((op) => op.method === method && op.pattern.test(path));
    const operation = matches.find((op) => op.path === path) ?? matches[0];
    const declared = operation?.responses[response.status];
    assert.ok(declared, `The document does not declare ${what}`);
    if (response.type !== 'application/json') {
      assert.ok(!declared.content?.['application/json'] || declared.content[response.type], what);
      return;
    }
    const steps = [operation.path, method.toLowerCase(), 'responses', response.status, 'content'];
    this.validate(pointer('paths', ...steps, response.type, 'schema'), response.body, what);
  }

  private validate(reference: string, value: unknown, what: string) {
    const validate = this.ajv.getSchema(reference);
    assert.ok(validate, `The document has no schema for ${what}`);
    if (!validate(value))
      assert.fail(`${what} breaks the document: ${JSON.stringify(validate.errors)}`);
  }
}

function checkError(path: string, { type, status, body }: Response, what: string) {
  if (path.startsWith('/v1/')) {
    assert.ok(body?.error?.message && body.error.type, `Not an OpenAI error: ${what}`);
  } else if (path.startsWith('/api/')) {
    assert.equal(type, 'application/problem+json', what);
    assert.ok(body.status === status && body.title && body.detail, `Not a problem: ${what}`);
  }
}
