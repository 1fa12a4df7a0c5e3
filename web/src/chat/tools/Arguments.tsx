import type { Call } from './call';

/** Characters that draw nothing or reorder their neighbours, and so could disguise a command. */
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function spell(value: unknown): string {
  const text = typeof value === 'string' && value ? value : JSON.stringify(value, null, 2);
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

interface Props extends Pick<Call, 'input'> {
  label?: (name: string) => string;
}

/** Every argument, whole. */
export function Arguments({ input, label = String }: Props) {
  const entries = Object.entries(input);
  return (
    entries.length > 0 && (
      <dl className="arguments">
        {entries.map(([name, value]) => (
          <div key={name}>
            <dt className="hint">{spell(label(name))}</dt>
            <dd>
              <pre>{spell(value)}</pre>
            </dd>
          </div>
        ))}
      </dl>
    )
  );
}
