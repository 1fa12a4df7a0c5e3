// Steers Schemathesis towards the handlers: left alone, it would get little but 404 and 422.

import { inputFor, kindOf, uploadFor, type World } from '../support/world.ts';

/** Good values for optional fields whose schemas say only "text". */
const PLAUSIBLE = {
  time_zone: 'Asia/Kathmandu',
  cron: '0 9 * * 1',
  active_from: '09:00',
  active_until: '17:00',
  scopes: 'chats:read',
  hosts: 'api.example.com',
  prefix: 'AB',
  branch: 'main',
  commit: 'HEAD',
  to: 'b',
};

const toml = (value: unknown) => JSON.stringify(value);

/** One operation as Schemathesis is to see it, with its part of the configuration. */
export class Steering {
  /** A good value for each piece of text that has one, by Schemathesis's name for its place. */
  private readonly good = new Map<string, string>();

  constructor(
    private readonly operation,
    private readonly world: World,
    private readonly records: object,
  ) {}

  /** Its entry in the document, with the world's ids and a valid request as the example. */
  describe() {
    const { operationId, responses, parameters, requestBody } = this.operation;
    const input = inputFor(this.operation, this.world);
    const body = requestBody?.content['application/json']?.schema;
    const upload = { type: 'string', examples: [uploadFor(this.operation).toString()] };
    const parameter = ({ name, required, schema, ...rest }) => ({
      ...rest,
      name,
      required: required || name in input,
      schema:
        rest['in'] === 'path'
          ? { type: 'string', enum: [this.id] }
          : this.narrow(schema, `query.${name}`, input[name]),
    });
    // It would hold each event of a stream to the schema of the whole.
    const withoutEvents = (key: string, value) => (key === 'text/event-stream' ? {} : value);
    return {
      operationId,
      responses: JSON.parse(JSON.stringify(responses), withoutEvents),
      parameters: parameters.map(parameter),
      requestBody: body
        ? {
            required: true,
            content: { 'application/json': { schema: this.narrow(body, 'body', input) } },
          }
        : requestBody && {
            required: true,
            content: { 'application/octet-stream': { schema: upload } },
          },
    };
  }

  /** Only after describe(). */
  configure(examples: number) {
    const { operationId } = this.operation;
    const good = [...this.good].filter(([place]) => place.startsWith('body'));
    return [
      ...good.map(
        ([, value], i) => `[dictionaries.${operationId}-${i}]\nvalues = [${toml(value)}]`,
      ),
      `[[operations]]\ninclude-operation-id = ${toml(operationId)}`,
      `generation.max-examples = ${examples}\n[operations.parameters]`,
      ...(this.id ? [`"path.id" = ${toml(this.id)}`] : []),
      ...good.map(
        ([place], i) =>
          `${toml(place)} = { dictionary = "${operationId}-${i}", probability = 0.7 }`,
      ),
    ].join('\n');
  }

  private get id() {
    return this.world.ids[kindOf(this.operation)!];
  }

  private narrow(given, place: string, example) {
    const schema = { ...(given.$ref ? this.records[given.$ref.split('/').pop()] : given) };
    const name = /(\w+)(\[\*\])*$/.exec(place)![1];
    const known = example ?? PLAUSIBLE[name] ?? [this.world.inputs[name]].flat()[0];
    if (schema.properties) {
      schema.properties = Object.fromEntries(
        Object.entries(schema.properties).map(([key, field]) => [
          key,
          this.narrow(field, `${place}.${key}`, example?.[key]),
        ]),
      );
      schema.required = [...new Set([...(schema.required ?? []), ...Object.keys(example ?? {})])];
    } else if (schema.items) schema.items = this.narrow(schema.items, `${place}[*]`, example?.[0]);
    else if (schema.format === 'uuid')
      schema.enum = [
        known ?? this.world.ids.users,
        ...(schema.type.includes('null') ? [null] : []),
      ];
    else if (schema.type?.includes('string') && typeof known === 'string' && !schema.enum) {
      this.good.set(place, known);
      schema.examples = [known];
    }
    return example === undefined ? schema : { ...schema, examples: [example] };
  }
}
