import type { Compaction } from '../../api/types';
import { Notice } from '../../ui/Notice';
import { Disclosure } from '../../ui/Page';

export function CompactionMark({ compaction: { summary, error } }: { compaction: Compaction }) {
  if (summary === null)
    return (
      <Notice>
        <strong>Earlier messages could not be summarised.</strong> {error}
      </Notice>
    );
  return (
    <div className="compaction">
      <Disclosure summary="Earlier messages were summarised">
        <p className="hint">The agent now reads this in their place, and can still search them.</p>
        <p className="reasoning">{summary}</p>
      </Disclosure>
    </div>
  );
}
