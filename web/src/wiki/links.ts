import type { WikiPage, WikiVersion } from '../api/types';
import { placeOf } from '../knowledge/place';
import { formatMoment } from '../lib/format';

/** Code and escapes come first, to be passed over. */
const LINK =
  /^ *(```|~~~)[^]*?(?:^ *\1|$(?![^]))|(`{1,9})[^\n]{0,300}?\2|\\.|\[\[([^[\]|\n]+?)(?:\\?\|([^[\]\n]*))?\]\]/gm;

export function newPagePath(title: string, place: string): string {
  return `/wiki/new?${new URLSearchParams({ title, place }).toString()}`;
}

/** The page's text with each [[link]] as Markdown's, leading to its page or to where it is made. */
export function withLinks(page: WikiPage): string {
  const ids = new Map(page.links.map(({ title, id }) => [title, id]));
  return page.text.replace(LINK, (whole, _fence, _ticks, target?: string, label?: string) => {
    const title = target?.split('#')[0]?.trim() ?? '';
    if (!ids.has(title)) return whole;
    const id = ids.get(title);
    const path = id ? `/wiki/${id}` : newPagePath(title, placeOf(page));
    return `[${label?.trim() || target}](<${path}>)`;
  });
}

export function byline(edit: Pick<WikiVersion, 'author' | 'by_agent' | 'updated_at'>): string {
  return `${edit.by_agent ? 'An agent, for ' : ''}${edit.author} · ${formatMoment(edit.updated_at)}`;
}
