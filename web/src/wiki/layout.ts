// Places a graph's nodes by forces: all push each other away, and links and the centre pull.

export interface Point {
  x: number;
  y: number;
}

/** The length at which a link is at rest. */
const SPACING = 110;
const ROUNDS = 200;
const GRAVITY = 0.35;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

interface Body extends Point {
  force: Point;
}

function attract(a: Body, b: Body, strength: (distance: number) => number) {
  const [x, y] = [b.x - a.x, b.y - a.y];
  const distance = Math.max(Math.sqrt(x * x + y * y), 1);
  const share = strength(distance) / distance;
  a.force.x += x * share;
  a.force.y += y * share;
  b.force.x -= x * share;
  b.force.y -= y * share;
}

const repulsion = (distance: number) => -(SPACING ** 2) / distance;
const tension = (distance: number) => distance ** 2 / SPACING;

/** The same graph always gets the same picture. */
export function layOut(keys: string[], links: [string, string][]): Map<string, Point> {
  const bodies = keys.map((_, place): Body => {
    const [radius, angle] = [(SPACING / 2) * Math.sqrt(place + 0.5), place * GOLDEN_ANGLE];
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle), force: { x: 0, y: 0 } };
  });
  const byKey = new Map(bodies.map((body, place) => [keys[place] ?? '', body]));

  for (let round = 0; round < ROUNDS; round++) {
    for (const body of bodies) body.force = { x: -body.x * GRAVITY, y: -body.y * GRAVITY * 2 };
    for (const a of bodies)
      for (const b of bodies) {
        if (a === b) break;
        attract(a, b, repulsion);
      }
    for (const [from, to] of links) {
      const [a, b] = [byKey.get(from), byKey.get(to)];
      if (a && b) attract(a, b, tension);
    }
    const longestStep = (SPACING / 2) * (1 - round / ROUNDS);
    for (const body of bodies) {
      const share = Math.min(1, longestStep / (Math.hypot(body.force.x, body.force.y) || 1));
      body.x += body.force.x * share;
      body.y += body.force.y * share;
    }
  }
  return byKey;
}
