// Each language is downloaded when a file first needs it.
import { StreamLanguage } from '@codemirror/language';
import type { Extension } from '@codemirror/state';

const LANGUAGES: [RegExp, (path: string) => Promise<Extension>][] = [
  [
    /\.[cm]?[jt]sx?$/i,
    async (path) =>
      (await import('@codemirror/lang-javascript')).javascript({
        typescript: /tsx?$/i.test(path),
        jsx: !/ts$/i.test(path),
      }),
  ],
  [/\.([ch](pp|xx)?|cc)$/i, async () => (await import('@codemirror/lang-cpp')).cpp()],
  [/\.pyi?$/i, async () => (await import('@codemirror/lang-python')).python()],
  [/\.json$/i, async () => (await import('@codemirror/lang-json')).json()],
  [/\.css$/i, async () => (await import('@codemirror/lang-css')).css()],
  [/\.html?$/i, async () => (await import('@codemirror/lang-html')).html()],
  [/\.md$/i, async () => (await import('@codemirror/lang-markdown')).markdown()],
  [
    /\.(ba)?sh$/i,
    async () => StreamLanguage.define((await import('@codemirror/legacy-modes/mode/shell')).shell),
  ],
  [
    /\.ya?ml$/i,
    async () => StreamLanguage.define((await import('@codemirror/legacy-modes/mode/yaml')).yaml),
  ],
  [
    /\.sql$/i,
    async () =>
      StreamLanguage.define((await import('@codemirror/legacy-modes/mode/sql')).standardSQL),
  ],
  [
    /\.go$/i,
    async () => StreamLanguage.define((await import('@codemirror/legacy-modes/mode/go')).go),
  ],
  [
    /\.rs$/i,
    async () => StreamLanguage.define((await import('@codemirror/legacy-modes/mode/rust')).rust),
  ],
];

export async function loadLanguage(path: string): Promise<Extension> {
  return (await LANGUAGES.find(([pattern]) => pattern.test(path))?.[1](path)) ?? [];
}
