import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands';
import { bracketMatching, indentOnInput, indentUnit } from '@codemirror/language';
import { search, searchKeymap } from '@codemirror/search';
import { Annotation, Compartment, EditorState, StateEffect } from '@codemirror/state';
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view';
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from 'react';
import type { Spot } from '../files/context';
import { indentOf } from './indent';
import type { Problem } from './insight';
import { loadLanguage } from './languages';
import { theme } from './theme';

interface Props {
  /** Its path must stay the same. */
  spot: Spot;
  text: string;
  readOnly: boolean;
  takesFocus: boolean;
  /** Those of this very text. Without them, the marks that are there move with the typing. */
  problems: Problem[] | undefined;
  onText: (text: string) => void;
  onSave: () => void;
}

const fromOutside = Annotation.define<boolean>();
const writability = new Compartment();

const BASICS = [
  // A CR that the server did not hide is then shown and kept, instead of being taken for a line end.
  EditorState.lineSeparator.of('\n'),
  EditorView.clipboardInputFilter.of((text) => text.replaceAll('\r\n', '\n')),
  lineNumbers(),
  highlightSpecialChars(),
  highlightActiveLine(),
  history(),
  indentOnInput(),
  bracketMatching(),
  search({ top: true }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
  theme,
];

/** Only the part that differs is replaced, so the cursor and the scrolling stay where they are. */
function replaceText(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === text[from]) from++;
  while (tail < shorter - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) },
    annotations: fromOutside.of(true),
  });
}

export function CodeEditor({ spot, text, readOnly, takesFocus, problems, onText, onSave }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  /** What was last typed needs no comparing, which in a long file takes a while. */
  const lastTyped = useRef<string>(null);

  const typed = useEffectEvent(onText);
  const saved = useEffectEvent(onSave);
  const initialText = useEffectEvent(() => text);
  const { path } = spot;

  useLayoutEffect(() => {
    if (!host.current) return;
    // In a document CodeMirror adds a style element, which the content security policy refuses.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const view = new EditorView({
      parent: root,
      root,
      doc: initialText(),
      extensions: [
        keymap.of([{ key: 'Mod-s', preventDefault: true, run: () => (saved(), true) }]),
        BASICS,
        indentUnit.of(indentOf(path, initialText())),
        writability.of([]),
        EditorView.contentAttributes.of({ 'aria-label': path }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
            typed((lastTyped.current = state.doc.toString()));
        }),
      ],
    });
    editor.current = view;
    // Without its colours, a file can still be edited.
    loadLanguage(path)
      .then((language) => view.dispatch({ effects: StateEffect.appendConfig.of(language) }))
      .catch(console.warn);
    return () => view.destroy();
  }, [path]);

  useLayoutEffect(() => {
    if (editor.current && text !== lastTyped.current) replaceText(editor.current, text);
    lastTyped.current = null;
  }, [text]);

  useEffect(() => {
    editor.current?.dispatch({
      effects: writability.reconfigure(EditorState.readOnly.of(readOnly)),
    });
  }, [readOnly]);

  const wasMarked = useRef(false);
  useEffect(() => {
    const view = editor.current;
    if (!view || !problems || (problems.length === 0 && !wasMarked.current)) return;
    wasMarked.current = true;
    const { doc } = view.state;
    import('./marks')
      .then(({ mark }) => view.state.doc === doc && mark(view, problems))
      .catch(console.warn);
  }, [problems, text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !spot.line) return;
    const { from } = view.state.doc.line(Math.min(spot.line, view.state.doc.lines));
    view.dispatch({
      selection: { anchor: from },
      effects: EditorView.scrollIntoView(from, { y: 'center' }),
    });
  }, [spot]);

  useEffect(() => {
    if (takesFocus) editor.current?.focus();
  }, [spot, takesFocus]);

  return <div ref={host} className="code-editor" />;
}
