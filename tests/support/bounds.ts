// Every bound that the OpenAPI document puts on an input, and a request that tries it.

import { inputFor, inputSchema, type World } from './world.ts';

/** A place in an operation's input. A step of 0 is a list's first item. */
export interface Place {
  operation;
  steps: (string | 0)[];
  schema;
}

/** The place as Covey's errors name it. */
export const nameOf = ({ steps }: Place) =>
  steps.map((step, i) => (step === 0 ? '[0]' : i ? `.${step}` : step)).join('');

export const typeOf = ({ schema }: Place) => [schema.type].flat()[0];

export function placesIn({ document, operations }): Place[] {
  function below(operation, given, steps: Place['steps']): Place[] {
    const schema = given.$ref ? document.components.schemas[given.$ref.split('/').pop()] : given;
    const parts = [
      ...Object.entries(schema.properties ?? {}),
      ...(schema.items ? [[0, schema.items]] : []),
      ...(schema.additionalProperties?.type ? [['KEY', schema.additionalProperties]] : []),
    ];
    const inner = parts.flatMap(([step, part]) => below(operation, part, [...steps, step]));
    return steps.length > 0 ? [{ operation, steps, schema }, ...inner] : inner;
  }
  return operations.flatMap((operation) => below(operation, inputSchema(operation), []));
}

/** A valid input, but for the value at that place. The value comes first, and so is checked first. */
export function inputWith({ operation, steps }: Place, world: World, value: unknown) {
  function put(into, [step, ...rest]: Place['steps']) {
    if (step === undefined) return value;
    // Two, since an edge is a pair.
    if (step === 0) return Array(into ? 1 : 2).fill(put(into?.[0], rest));
    const changed = { [step]: put(into?.[step], rest) };
    return { ...changed, ...into, ...changed };
  }
  return put(inputFor(operation, world), steps);
}
