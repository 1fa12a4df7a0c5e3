// How each tool is named and pictured.
import {
  Brain,
  Clock,
  FilePen,
  FileText,
  Folder,
  Forward,
  Globe,
  ListChecks,
  ListTree,
  type LucideIcon,
  MessageCircleQuestion,
  Paperclip,
  ScrollText,
  Search,
  Stethoscope,
  Terminal,
  Wrench,
} from 'lucide-react';
import { capitalize } from '../../lib/format';
import type { Call } from './call';

const LOOKS = new Map<string, [label: string, icon: LucideIcon]>([
  ['shell', ['Run', Terminal]],
  ['terminal_run', ['Run', Terminal]],
  ['read_file', ['Read', FileText]],
  ['write_file', ['Write', FilePen]],
  ['edit_file', ['Edit', FilePen]],
  ['list_files', ['List', Folder]],
  ['glob', ['Find files', Search]],
  ['grep', ['Search files', Search]],
  ['code_diagnostics', ['Check', Stethoscope]],
  ['code_outline', ['Outline', ListTree]],
  ['find_definition', ['Find the definition of', Search]],
  ['find_references', ['Find uses of', Search]],
  ['find_symbol', ['Find symbols', Search]],
  ['repo_map', ['Map the repository', ListTree]],
  ['send_file', ['Send', Paperclip]],
  ['web_fetch', ['Open', Globe]],
  ['web_search', ['Search the web', Globe]],
  ['http_request', ['Request', Globe]],
  ['memory_save', ['Remember', Brain]],
  ['memory_share', ['Remember for others', Brain]],
  ['memory_search', ['Search memory', Brain]],
  ['knowledge_search', ['Search documents and the wiki', Search]],
  ['knowledge_read', ['Read a document', FileText]],
  ['ask_human', ['Ask', MessageCircleQuestion]],
  ['use_skill', ['Load skill', ScrollText]],
  ['find_skills', ['Find skills', Search]],
  ['wait', ['Wait', Clock]],
  ['spawn_workers', ['Send workers', Forward]],
  ['wait_for_workers', ['Wait for workers', Clock]],
  ['write_todos', ['Update the to-do list', ListChecks]],
  ['coding_execute', ['Run', Terminal]],
  ['coding_read', ['Read', FileText]],
  ['coding_edit', ['Edit', FilePen]],
  ['coding_search', ['Search files', Search]],
  ['coding_fetch', ['Open', Globe]],
  ['coding_other', ['Use a tool', Wrench]],
]);

/** The arguments that best say what a call is about, the best first. */
const SUBJECTS = [
  'command',
  'pattern',
  'query',
  'q',
  'symbol',
  'url',
  'path',
  'question',
  'reason',
  'name',
  'text',
  'task',
  'message',
  'branch',
  'title',
];
const SUBJECT_LENGTH = 200;

/** Covey's operations have the noun first, as in `schedules_create`. */
const inWords = (name: string) =>
  name
    .replace(/^coding_/, '')
    .replace(/^([a-z]+?)s?_(create|update|delete|pause|get)$/, '$2 $1')
    .replace(/^([a-z]+s)_(list|search)$/, '$2 $1')
    .replaceAll('_', ' ');

export function lookOf({ name, input }: Call) {
  const [label, Icon] = LOOKS.get(name) ?? [capitalize(inWords(name)), Wrench];
  const subject = SUBJECTS.map((key) => input[key]).find((value) => typeof value === 'string');
  const method =
    name === 'http_request' && typeof input.method === 'string' ? `${input.method} ` : '';
  return { label, Icon, subject: (method + (subject ?? '')).slice(0, SUBJECT_LENGTH) };
}
