// A path is one way in which work reaches Covey and its outcome comes back.

export interface Path {
  name: string;
  /** Its share of the rounds. */
  weight: number;
  /** Sends a message or a few, waits for their ends as a client would, and says if all were served. */
  round(): Promise<boolean>;
  /** Stops what it has left running in Covey. */
  end?(): Promise<unknown>;
}

const ROUNDS_PER_PLACE = 5;

/** Lends each place to one round at a time, and retires it before its history grows long. */
export function places<Place>(open: () => Place | Promise<Place>) {
  const idle: { place: Place; rounds: number }[] = [];
  return async (round: (place: Place) => Promise<boolean>) => {
    const { place, rounds } = idle.shift() ?? { place: await open(), rounds: 0 };
    const served = await round(place);
    if (rounds + 1 < ROUNDS_PER_PLACE) idle.push({ place, rounds: rounds + 1 });
    return served;
  };
}

export const allTrue = async (outcomes: Promise<boolean>[]) =>
  (await Promise.all(outcomes)).every(Boolean);
