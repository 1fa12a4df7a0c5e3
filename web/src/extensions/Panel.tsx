import { useEffect, useRef } from 'react';
import { api, byId, unwrap } from '../api/client';
import type { Extension } from '../api/types';
import { Dialog } from '../ui/Dialog';

interface Props {
  extension: Extension;
  panel: { name: string; title: string };
  onClose: () => void;
}

type Fields = Record<string, unknown>;

/** The frame names a tool and its arguments. Which extension's that is, only this page decides. */
async function answer(id: string, request: unknown) {
  try {
    const body = request as { tool: string; arguments: Fields };
    const call = { tool: body.tool, arguments: body.arguments };
    return {
      result: await unwrap(api.POST('/api/extensions/{id}/calls', { ...byId(id), body: call })),
    };
  } catch (error) {
    return { error: error instanceof Error ? error.message : 'The call failed.' };
  }
}

export function Panel({ extension: { id }, panel, onClose }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  useEffect(() => {
    const listening = new AbortController();
    addEventListener(
      'message',
      ({ source, data, ports: [port] }: MessageEvent<unknown>) => {
        if (port && source && source === frame.current?.contentWindow)
          void answer(id, data).then((reply) => port.postMessage(reply));
      },
      { signal: listening.signal },
    );
    return () => listening.abort();
  }, [id]);

  return (
    <Dialog kind="wide" title={panel.title} onClose={onClose}>
      <iframe
        ref={frame}
        className="extension-panel"
        title={panel.title}
        sandbox="allow-scripts"
        src={`/api/extensions/${id}/panel?name=${panel.name}`}
      />
      <p className="hint">The extension made this panel. Never type your password into it.</p>
    </Dialog>
  );
}
