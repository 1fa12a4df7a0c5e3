// The app's variables reach into the editor's shadow root, so one theme serves light and dark.
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const control = {
  border: '1px solid var(--line-strong)',
  borderRadius: '0.3rem',
  background: 'var(--raised)',
  color: 'var(--ink)',
  fontSize: 'inherit',
};

const frame = EditorView.theme({
  '&': { height: '100%', fontSize: 'var(--text-xs)' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-code)', lineHeight: '1.6', scrollbarWidth: 'thin' },
  '.cm-content': { caretColor: 'var(--ink)' },
  '.cm-gutters': { border: 'none', background: 'var(--paper)', color: 'var(--ink-soft)' },
  '.cm-lineNumbers .cm-gutterElement': { padding: '0 0.6rem 0 1rem' },
  '.cm-activeLine': { background: 'var(--wash)' },
  '.cm-specialChar': { color: 'var(--danger)' },
  '.cm-searchMatch': { background: 'var(--warm-wash)' },
  '.cm-searchMatch-selected': { outline: '1px solid var(--warm)' },
  '.cm-panels': { borderColor: 'var(--line)', background: 'var(--sunken)', color: 'var(--ink)' },
  '.cm-panel.cm-search [name=close]': { color: 'var(--ink)' },
  '.cm-textfield': control,
  '.cm-button': control,
});

/** As code in a reply is coloured. */
const colours = HighlightStyle.define([
  { tag: [tags.comment, tags.quote], color: 'var(--ink-soft)', fontStyle: 'italic' },
  { tag: [tags.string, tags.regexp, tags.link], color: 'var(--plume-0)' },
  { tag: [tags.number, tags.bool, tags.atom, tags.null], color: 'var(--plume-1)' },
  {
    tag: [tags.heading, tags.function(tags.variableName), tags.attributeName, tags.propertyName],
    color: 'var(--plume-2)',
  },
  { tag: [tags.keyword, tags.tagName], color: 'var(--plume-3)' },
  { tag: [tags.typeName, tags.className, tags.meta], color: 'var(--plume-4)' },
  { tag: tags.strong, fontWeight: 'bold' },
  { tag: tags.emphasis, fontStyle: 'italic' },
]);

export const theme = [frame, syntaxHighlighting(colours)];
