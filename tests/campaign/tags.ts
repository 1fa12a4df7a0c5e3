// The words by which the campaign knows its own messages, replies and effects wherever they turn up.
// They are only letters and digits, so that no platform's markup changes them.

/** A place is one chat, conversation or swarm. Nothing said in one may turn up in another. */
export const tagFor = (place: number, serial: number) => `q${place}x${serial}z`;
export const placeOf = (tag: string) => parseInt(tag.slice(1));
export const tagsIn = (text: string): string[] => text.match(/q\d+x\d+z/g) ?? [];

/** A reply names each message that it answers, in a form that is not taken for the message. */
export const answerTo = (tag: string) => `a${tag.slice(1)}`;
export const answeredIn = (text: string) =>
  (text.match(/a\d+x\d+z/g) ?? []).map((answer) => `q${answer.slice(1)}`);

/** Each reply ends in a stamp of its own, and each call with a side effect has a key of its own. */
export const stampFor = (serial: number) => `r${serial}z`;
export const stampIn = (text: string) => /r\d+z/.exec(text)?.[0];
export const keyFor = (serial: number) => `key${serial}z`;
export const keyIn = (text: string) => /key\d+z/.exec(text)?.[0];
