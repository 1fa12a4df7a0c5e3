import { Link } from 'wouter';
import type { Heartbeat } from '../../api/types';
import { useDestinations } from '../../autonomy/DestinationField';
import { every } from '../../autonomy/duration';
import { TimelineButton } from '../../chat/timeline/TimelineButton';
import { capitalize, formatMoment, plural } from '../../lib/format';
import { Facts } from '../../ui/Facts';
import { Notice } from '../../ui/Notice';
import { Badge } from '../../ui/Page';

const TONES = { scheduled: 'good', beating: 'good', idle: '', paused: 'warm' } as const;

const OUTCOMES = {
  quiet: 'Nothing to report',
  alert: 'Sent an alert',
  failed: 'Failed',
  aborted: 'Stopped',
  skipped: 'Skipped',
};

function rhythmOf({ every_seconds, active_from, active_until, time_zone }: Heartbeat): string {
  const hours = active_from ? `, from ${active_from} until ${active_until} (${time_zone})` : '';
  return capitalize(every(every_seconds)) + hours;
}

function nextOf({ next_at, status, paused_reason, wakes }: Heartbeat): string {
  const when = next_at ? formatMoment(next_at) : status === 'beating' ? 'Under way' : '';
  const idle = paused_reason
    ? `None until you resume it. ${paused_reason}`
    : 'None: the checklist has no open item, so no model is called';
  return (when || idle) + (wakes > 0 ? ` (${plural(wakes, 'wake event')})` : '');
}

export function HeartbeatStatus({ heartbeat }: { heartbeat: Heartbeat }) {
  const { status, failures, last_outcome, last_at, last_error, last_run_id, alerts_chat_id } =
    heartbeat;
  const destination = useDestinations()?.find(({ id }) => id === heartbeat.conversation_id);
  return (
    <>
      <div className="row wrap">
        <Badge tone={TONES[status]}>{capitalize(status)}</Badge>
        {rhythmOf(heartbeat)}
      </div>
      {last_outcome === 'failed' && (
        <Notice tone="error">
          {failures > 1 && <strong>{failures} beats in a row failed. </strong>}
          {last_error}
        </Notice>
      )}
      <Facts
        of={{
          'Next beat': nextOf(heartbeat),
          'Last beat': last_outcome && last_at && (
            <span className="row">
              {OUTCOMES[last_outcome]}, {formatMoment(last_at)}
              {last_outcome !== 'failed' && last_error && `. ${last_error}`}
              {last_run_id && alerts_chat_id && <TimelineButton runId={last_run_id} />}
            </span>
          ),
          'Alerts go to': (
            <>
              {alerts_chat_id ? (
                <Link href={`/chats/${alerts_chat_id}`}>Its chat</Link>
              ) : (
                'A chat of its own, made at the first beat'
              )}
              {destination && ` and ${destination.name}`}
            </>
          ),
          Checklist: heartbeat.checklist,
        }}
      />
    </>
  );
}
