import type { ReactNode } from 'react';
import type { HealthReport } from '../api/types';
import { formatSpan } from '../autonomy/duration';
import { capitalize, formatBytes } from '../lib/format';
import { Section } from '../ui/Page';

interface FiguresProps {
  title: string;
  intro: string;
  headings: string[];
  rows: { key: string; cells: ReactNode[] }[];
}

function Figures({ title, intro, headings, rows }: FiguresProps) {
  return (
    <Section title={title} intro={intro}>
      <div className="health-figures" role="group" aria-label={title} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {headings.map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ key, cells }) => (
              <tr key={key}>
                {cells.map((cell, i) => (
                  <td key={headings[i]}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

export function Copies({ copies }: Pick<HealthReport, 'copies'>) {
  return (
    <Figures
      title="Services"
      intro="Every copy that answered, on every host."
      headings={['Service', 'Host', 'Version', 'Uptime', 'Memory']}
      rows={copies.map(({ id, service, host, version, uptime_seconds, memory_bytes }) => ({
        key: id,
        cells: [service, host, version, formatSpan(uptime_seconds), formatBytes(memory_bytes)],
      }))}
    />
  );
}

export function Queues({ queues }: Pick<HealthReport, 'queues'>) {
  return (
    <Figures
      title="Queues"
      intro="Parked work waits for a person, a timer or another try."
      headings={['Queue', 'Queued', 'Longest wait', 'Running', 'Parked']}
      rows={queues.map(({ name, queued, oldest_seconds, running, waiting }) => ({
        key: name,
        cells: [
          capitalize(name),
          queued,
          queued > 0 ? formatSpan(oldest_seconds) : '–',
          running,
          waiting,
        ],
      }))}
    />
  );
}

export function Disks({ disks }: Pick<HealthReport, 'disks'>) {
  const ifKnown = (bytes: number | null) => (bytes === null ? '–' : formatBytes(bytes));
  return (
    <Figures
      title="Disk"
      intro="Stores may share a disk. A dash is something that Covey does not measure."
      headings={['Store', 'Takes', 'Free', 'Disk size']}
      rows={disks.map(({ name, used_bytes, free_bytes, size_bytes }) => ({
        key: name,
        cells: [capitalize(name), ...[used_bytes, free_bytes, size_bytes].map(ifKnown)],
      }))}
    />
  );
}
