// Search engines, with the rules and the error forms of the real ones. Each finds one page, unless
// the query is "nothing".

import { json, serve, type Page, type Site, type Visit } from './site.ts';

const FOUND = { title: 'Quail & co', url: 'https://example.com/quail' };

const results = (query: string, result: object) => (query === 'nothing' ? [] : [result]);

const answering =
  (answer: (visit: Visit) => Page): Page =>
  (visit, response) =>
    answer(visit)(visit, response);

/** JSON is off in a new SearXNG. The query "blocked" finds its sources refusing it. */
export function searxng(site: Site, formats = ['html', 'json']) {
  const answer = ({ url }: Visit) => {
    const format = url.searchParams.get('format') ?? 'html';
    const query = url.searchParams.get('q');
    if (!formats.includes(format)) return serve('text/html', '<h1>Forbidden</h1>', 403);
    if (format === 'html') return serve('text/html', '<h1>SearXNG</h1>');
    if (!query) return json({ error: 'No query' }, 400);
    if (query === 'limited') return serve('text/plain', 'Too Many Requests', 429);
    if (query === 'blocked') return json({ results: [], unresponsive_engines: [['a', 'CAPTCHA']] });
    const found = results(query, { ...FOUND, content: `About ${query}` });
    return json({ query, results: found, unresponsive_engines: [] });
  };
  site.put('/searxng/search', answering(answer));
  return { kind: 'searxng', base_url: `${site.url}/searxng` };
}

/** Its smallest plan allows one search a second. */
export function brave(site: Site, api_key: string, { perSecond = Infinity, perMonth = 2000 } = {}) {
  const times: number[] = [];
  const overRate = () => {
    const left = [
      perSecond - times.filter((time) => Date.now() - time < 1000).length,
      perMonth - times.length,
    ];
    return (
      left.includes(0) &&
      serve('application/json', '{}', 429, { 'x-ratelimit-remaining': left.join(', ') })
    );
  };
  const refusal = (code: string, detail: string) =>
    json({ type: 'ErrorResponse', error: { status: 422, code, detail } }, 422);
  const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const answer = ({ method, url, headers }: Visit) => {
    const query = url.searchParams.get('q') ?? '';
    const tooLong = query.length > 400 || query.split(/\s+/).length > 50;
    if (method !== 'GET') return serve('text/plain', '', 405);
    if (headers['x-subscription-token'] !== api_key)
      return refusal('SUBSCRIPTION_TOKEN_INVALID', 'The provided subscription token is invalid.');
    if (!query || tooLong || Number(url.searchParams.get('count')) > 20)
      return refusal('VALIDATION', 'Unable to validate request parameter(s)');
    const tooMany = overRate();
    if (tooMany) return tooMany;
    times.push(Date.now());
    const result = { ...FOUND, title: escape(FOUND.title), description: `About ${escape(query)}` };
    const found = results(query, result);
    return json({ type: 'search', ...(found.length > 0 && { web: { results: found } }) });
  };
  site.put('/brave/res/v1/web/search', answering(answer));
  return { kind: 'brave', base_url: `${site.url}/brave`, api_key };
}

export function tavily(site: Site, api_key: string) {
  const refusal = (status: number, error: string) => json({ detail: { error } }, status);
  const answer = ({ method, headers, body }: Visit) => {
    if (method !== 'POST') return serve('text/plain', '', 405);
    if (headers.authorization !== `Bearer ${api_key}`)
      return refusal(401, `Unauthorized: ${headers.authorization} is no API key.`);
    if (headers['content-type'] !== 'application/json') return refusal(422, 'Not JSON.');
    const { query, max_results = 5 } = JSON.parse(body);
    if (!query || query.length > 400 || max_results > 20) return refusal(400, 'Bad request.');
    return json({ query, results: results(query, { ...FOUND, content: `About ${query}` }) });
  };
  site.put('/tavily/search', answering(answer));
  return { kind: 'tavily', base_url: `${site.url}/tavily`, api_key };
}
