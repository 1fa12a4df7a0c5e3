/** A message from the server, which puts commands and settings between backticks. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`]+)`/)
    .map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part));
}
