const isLocal = ['localhost', '127.0.0.1', '[::1]'].includes(location.hostname);

/** Goes under an address of Covey's that is to be given to someone else. */
export function LocalOnly() {
  return (
    isLocal && (
      <p className="hint">
        Only this computer can reach <code>{location.host}</code>. For others, put Covey’s public
        address in its place; the manual’s page on HTTPS says how to get one.
      </p>
    )
  );
}
