import { unwrap } from '../api/client';

type Call<Data> = Promise<{ data?: Data; error?: { detail: string }; response: Response }>;

/** As unwrap(), but a refusal keeps the gate's own words, which quote keys and members' names. */
export async function passGate<Data>(call: Call<Data>, lead: string): Promise<Data> {
  const answer = await call.catch(() => null);
  if (answer?.response.status !== 422 || !answer.error) return unwrap(call);
  throw new Error(`${lead} ${answer.error.detail.replace(/^ops\[0\]: /, '')}`);
}
