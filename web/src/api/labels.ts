// The API's names for fields, and what the forms call them.
const LABELS: Record<string, string> = {
  allow_senders: 'Guests',
  allowed_domains: 'Allowed domains',
  api_base: 'API address',
  api_key: 'API key',
  attachment_ids: 'Attachments',
  base_url: 'Address',
  'budget.seconds': 'Most time',
  'budget.tokens': 'Most tokens',
  'budget.turns': 'Most turns',
  'budget.usd': 'Most dollars',
  blocked_by: 'Waits for',
  cached_usd_per_mtok: 'Cached input price',
  check_command: 'Check command',
  client_id: 'Client ID',
  client_secret: 'Client secret',
  context_tokens: 'Context window',
  current_password: 'Current password',
  ends_at: 'Ends',
  input_usd_per_mtok: 'Input price',
  max_output_tokens: 'Longest reply',
  max_seconds: 'Longest run',
  max_steps: 'Most steps',
  max_workers: 'Workers at once',
  new_password: 'New password',
  output_usd_per_mtok: 'Output price',
  provider_id: 'Provider',
  public_url: 'Covey’s address',
  'models.id': 'A model’s name',
  q: 'The search',
  starts_at: 'Starts',
  text: 'The message',
  url: 'Address',
  time_zone: 'Time zone',
  usd: 'The cap',
};

/** A refusal starts with the way to its field, such as `models[0].context_tokens`. */
export function withLabel(refusal: string): string {
  const led = refusal.replace(/^[a-z][\w.[\]]*(?=:? )/, (place) => {
    const path = place.replace(/\[\d+\]/g, '');
    const name = path.slice(path.lastIndexOf('.') + 1);
    return LABELS[path] ?? LABELS[name] ?? name.replaceAll('_', ' ');
  });
  return led.replace(/\b[a-z]+_[a-z_]+\b/g, (name) => LABELS[name] ?? name);
}
