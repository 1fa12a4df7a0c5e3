export function Json({ value }: { value: unknown }) {
  return (
    <pre className="swarm-text" tabIndex={0}>
      {JSON.stringify(value, null, 2)}
    </pre>
  );
}
