import './composer.css';
import type { ComponentProps } from 'react';

/** On a touch screen Enter makes a new line, and focus would raise the keyboard over the chat. */
export const hasKeyboard = !matchMedia('(pointer: coarse)').matches;

/** Enough text to fill the field at its tallest. */
const MIRRORED = 4000;

/** Where a message is typed. A hidden copy of its text makes it grow. */
export function MessageField(props: ComponentProps<'textarea'> & { value: string }) {
  return (
    <div className="composer-text" data-text={props.value.slice(0, MIRRORED)}>
      <textarea rows={1} dir="auto" aria-label="Message" autoFocus={hasKeyboard} {...props} />
    </div>
  );
}
