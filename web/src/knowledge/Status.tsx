import type { KnowledgeDocument } from '../api/types';
import { formatBytes, formatDay, plural } from '../lib/format';
import { Badge } from '../ui/Page';

const STEPS = {
  queued: 'Waiting…',
  fetching: 'Fetching…',
  reading: 'Reading…',
  indexing: 'Indexing…',
};

const FORMATS = {
  markdown: 'Markdown',
  text: 'Text',
  html: 'HTML',
  pdf: 'PDF',
  docx: 'Word',
  csv: 'CSV',
};

export function Status({ status }: KnowledgeDocument) {
  if (status === 'ready') return null;
  if (status === 'failed') return <Badge tone="bad">Failed</Badge>;
  return (
    <span className="row" role="status">
      <Badge tone="warm">{STEPS[status]}</Badge>
      <progress aria-label="Progress" max={4} value={Object.keys(STEPS).indexOf(status) + 0.5} />
    </span>
  );
}

export function describe({ format, pages, size, url, created_at }: KnowledgeDocument): string {
  return [
    format && FORMATS[format],
    pages && plural(pages, 'page'),
    size && formatBytes(size),
    url && new URL(url).host,
    `Added ${formatDay(created_at)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
