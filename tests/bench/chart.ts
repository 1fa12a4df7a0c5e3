// Draws the measured figures as SVG: Covey beside its peers, and how it grows with copies.

import { median } from './meters.ts';
import { COPIES, RATE_ROWS, SHARE } from './scaling.ts';
import { figuresOf, isRate, type Side } from './side-by-side.ts';
import { rounded, type Result } from './workload.ts';

/** Each can be read on white and on black. */
const [COVEY, GREY] = ['#2f7fe0', '#79808a'];
const [PANEL_WIDTH, COLUMNS, LINE] = [400, 2, 20];
const [BAR_LEFT, BAR_WIDTH] = [130, 175];
const CURVE = { left: 40, top: 40, width: 660, height: 130 };

const escaped = (words: string) => words.replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`);

const text = (x: number, y: number, words: string, more = '') =>
  `<text x="${x.toFixed()}" y="${y.toFixed()}" ${more}>${escaped(words)}</text>`;

const heading = (words: string, note: string) =>
  `<text y="14"><tspan font-weight="bold">${escaped(words)}</tspan> (${note})</text>`;

const moved = (x: number, y: number, parts: string[]) =>
  `<g transform="translate(${x} ${y})">\n${parts.join('\n')}\n</g>`;

function bars({ row, figures }: Result, sides: Side[]) {
  const peers = sides.map(({ entry, results }) => ({
    name: entry.name,
    figure: median(figuresOf(results, row) ?? []),
    colour: GREY,
  }));
  const all = [{ name: 'Covey', figure: median(figures), colour: COVEY }, ...peers];
  const drawn = all.filter(({ figure }) => figure !== undefined);
  const most = Math.max(...drawn.map(({ figure }) => figure));
  const lines = drawn.flatMap(({ name, figure, colour }, i) => {
    const [y, width] = [(i + 1.2) * LINE, Math.max(1, Math.round((figure / most) * BAR_WIDTH))];
    return [
      text(0, y + 11, name, `fill="${colour}"`),
      `<rect x="${BAR_LEFT}" y="${y}" width="${width}" height="13" fill="${colour}"/>`,
      text(BAR_LEFT + width + 6, y + 11, rounded(figure) + row.unit, `fill="${colour}"`),
    ];
  });
  return [heading(row.label, isRate(row) ? 'more is better' : 'less is better'), ...lines];
}

function curve(rates: number[]) {
  const { left, top, width, height } = CURVE;
  const most = COPIES.at(-1)!;
  const x = (copies: number) => left + (copies / most) * width;
  const y = (rate: number) => top + height * (1 - rate / Math.max(rates[0] * most, ...rates));
  const line = (points: number[][], style: string) => {
    const list = points.map(([copies, rate]) => `${x(copies).toFixed()},${y(rate).toFixed()}`);
    return `<polyline points="${list.join(' ')}" fill="none" ${style}/>`;
  };
  const ray = (slope: number) => [0, most].map((copies) => [copies, slope * copies]);
  const measured = COPIES.map((copies, i) => [copies, rates[i]]);
  const title = `Turns by copies of covey-chat, each on ${SHARE * 100}% of a core`;
  return [
    heading(title, 'dashed: in proportion to one copy'),
    line(ray(0), `stroke="${GREY}"`),
    line(ray(rates[0]), `stroke="${GREY}" stroke-dasharray="4"`),
    line(measured, `stroke="${COVEY}" stroke-width="2"`),
    ...measured.flatMap(([copies, rate]) => [
      `<circle cx="${x(copies).toFixed()}" cy="${y(rate).toFixed()}" r="4" fill="${COVEY}"/>`,
      text(x(copies), y(rate) - 10, `${rounded(rate)}/s`, `fill="${COVEY}" text-anchor="middle"`),
      text(x(copies), y(0) + 16, String(copies), 'text-anchor="middle"'),
    ]),
  ];
}

/** A panel for each row whose target is a margin over the peers. */
export function chart(covey: Result[], sides: Side[]) {
  const shown = covey.filter(({ row, figures }) => row.margin && figures.length > 0);
  const panelHeight = (sides.length + 3) * LINE;
  const parts = shown.map((result, i) =>
    moved((i % COLUMNS) * PANEL_WIDTH, Math.floor(i / COLUMNS) * panelHeight, bars(result, sides)),
  );
  let height = Math.ceil(shown.length / COLUMNS) * panelHeight;
  const rates = RATE_ROWS.flatMap((row) => median(figuresOf(covey, row) ?? []) ?? []);
  if (rates.length > 0) {
    parts.push(moved(0, height, curve(rates)));
    height += CURVE.top + CURVE.height + LINE;
  }
  const width = COLUMNS * PANEL_WIDTH;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}"
 font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${GREY}" role="img">
<title>Covey beside its peers, and its throughput by copies</title>
${parts.join('\n')}
</svg>
`;
}
