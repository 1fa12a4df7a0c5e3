import { LinkButton } from '../ui/Button';

interface Props {
  workflow_run_id: string | null;
  chat_id: string | null;
}

/** Leads to the work that an occurrence or a webhook's request started. */
export function RunLinks({ workflow_run_id, chat_id }: Props) {
  return (
    <>
      {workflow_run_id && (
        <LinkButton small tone="quiet" href={`/workflows/runs/${workflow_run_id}`}>
          Open run
        </LinkButton>
      )}
      {chat_id && (
        <LinkButton small tone="quiet" href={`/chats/${chat_id}`}>
          Open chat
        </LinkButton>
      )}
    </>
  );
}
