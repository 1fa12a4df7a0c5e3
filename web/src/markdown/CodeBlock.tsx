import './code.css';
import { lazyPart } from '../lib/lazy';
import { Boundary } from '../ui/Boundary';
import { CopyButton } from '../ui/CopyButton';

const Highlighted = lazyPart(
  () => import('./Highlighted'),
  ({ code }) => code,
);

export function CodeBlock({
  code,
  language,
  caption = language,
  copyLabel = 'Copy code',
}: {
  code: string;
  language?: string;
  caption?: string;
  copyLabel?: string;
}) {
  return (
    <div className="code-block">
      <div className="code-bar">
        <span className="hint truncate">{caption}</span>
        <CopyButton text={code} label={copyLabel} />
      </div>
      <pre tabIndex={0}>
        <code>
          <Boundary fallback={code}>
            {language ? <Highlighted code={code} language={language} /> : code}
          </Boundary>
        </code>
      </pre>
    </div>
  );
}
