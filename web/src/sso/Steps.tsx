import { CopyBox } from '../ui/CopyBox';
import type { Guide } from './guides';

export function Steps({ guide, redirectUri }: { guide: Guide; redirectUri: string }) {
  return (
    <ol className="guide">
      <li>
        {guide.register}{' '}
        {guide.consoleUrl && (
          <a href={guide.consoleUrl} target="_blank" rel="noreferrer">
            Open {guide.name}’s console
          </a>
        )}
      </li>
      <li>
        Give it this redirect address:
        <CopyBox text={redirectUri} label="Copy the redirect address" />
      </li>
      {guide.after.map((step) => (
        <li key={step}>{step}</li>
      ))}
    </ol>
  );
}
