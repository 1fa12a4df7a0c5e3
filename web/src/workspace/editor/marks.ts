// Downloaded when a file first has something wrong with it.
import { lintGutter, lintKeymap, setDiagnostics } from '@codemirror/lint';
import { StateEffect, type Text } from '@codemirror/state';
import { EditorView, keymap } from '@codemirror/view';
import type { Problem } from './insight';

const look = EditorView.theme({
  // CodeMirror draws these with data: images, which the content security policy refuses.
  '.cm-lintRange': {
    backgroundImage: 'none !important',
    textDecoration: 'underline wavy var(--warm)',
    textDecorationSkipInk: 'none',
  },
  '.cm-lintRange-error': { textDecorationColor: 'var(--danger)' },
  '.cm-lint-marker': {
    content: 'normal !important',
    width: '0.5rem',
    height: '0.5rem',
    marginTop: '0.2rem',
    borderRadius: '50%',
    background: 'var(--warm)',
  },
  '.cm-lint-marker-error': { background: 'var(--danger)' },
  '.cm-tooltip': {
    maxWidth: '32rem',
    borderColor: 'var(--line-strong)',
    background: 'var(--raised)',
    color: 'var(--ink)',
  },
});

const equipped = new WeakSet<EditorView>();

/** The API counts characters, and CodeMirror UTF-16 units. */
function offsetOf(doc: Text, line: number, column: number): number {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  let units = 0;
  for (let left = column - 1; left > 0 && units < text.length; left--)
    units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  return from + units;
}

export function mark(view: EditorView, problems: Problem[]): void {
  if (!equipped.has(view))
    view.dispatch({
      effects: StateEffect.appendConfig.of([lintGutter(), keymap.of(lintKeymap), look]),
    });
  equipped.add(view);
  const { doc } = view.state;
  const diagnostics = problems.map(({ line, column, end_line, end_column, severity, message }) => {
    const from = offsetOf(doc, line, column);
    return { from, to: Math.max(from, offsetOf(doc, end_line, end_column)), severity, message };
  });
  view.dispatch(setDiagnostics(view.state, diagnostics));
}
