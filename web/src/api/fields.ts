// The server's defaults, limits and choices for its inputs, so that forms do not repeat them.
import { paths } from '../../../build/openapi.json';

interface Operation<Fields> {
  requestBody: { content: { 'application/json': { schema: { properties: Fields } } } };
}

function fieldsOf<Fields>(operation: Operation<Fields>): Fields {
  return operation.requestBody.content['application/json'].schema.properties;
}

export const agentFields = fieldsOf(paths['/api/agents'].post);
export const scheduleFields = fieldsOf(paths['/api/schedules'].post);
export const taskFields = fieldsOf(paths['/api/tasks'].post);
export const userFields = fieldsOf(paths['/api/users'].post);
