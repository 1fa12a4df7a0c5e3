import createClient from 'openapi-fetch';
import { ApiError } from './error';
import type { paths } from './schema';

export const api = createClient<paths>();

interface Answer<Data> {
  data?: Data;
  error?: unknown;
  response: Response;
}

/** Resolves to the data of a call on `api`, or throws an ApiError. */
export async function unwrap<Data>(call: Promise<Answer<Data>>): Promise<Data> {
  const { data, error, response } = await call.catch(() => {
    throw new ApiError(0);
  });
  if (!response.ok) throw new ApiError(response.status, error);
  return data as Data;
}

/** The options of a call whose path holds `{id}`. */
export function byId(id: string) {
  return { params: { path: { id } } };
}

/** The options of a call whose body is a file's bytes. The API's types call those a string. */
export function asBytes(bytes: Blob | string) {
  return {
    body: '',
    bodySerializer: () => bytes,
    headers: { 'Content-Type': 'application/octet-stream' },
  };
}

interface Page<Item> {
  items: Item[];
  next: string | null;
}

type PageOptions = { params: { query: { limit: number; cursor?: string } } };

/** Every item of a list, for those that are shown whole. */
export async function listAll<Item>(
  getPage: (options: PageOptions) => Promise<Answer<Page<Item>>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await unwrap(getPage({ params: { query: { limit: 200, cursor } } }));
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return items;
}

/** The options of an infinite query, for a list that is shown a page at a time. */
export function paged<Item>(getPage: (cursor?: string) => Promise<Answer<Page<Item>>>) {
  return {
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam }: { pageParam?: string }) => unwrap(getPage(pageParam)),
    getNextPageParam: (page: Page<Item>) => page.next,
  };
}

/** What an infinite query has read so far, as one list. */
export function itemsOf<Item>(data: { pages: { items: Item[] }[] } | undefined): Item[] {
  return data?.pages.flatMap(({ items }) => items) ?? [];
}
