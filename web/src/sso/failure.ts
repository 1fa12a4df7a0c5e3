import { useSearchParams } from 'wouter';

export const NO_CAUSE =
  'Single sign-on did not work. Check that cookies are allowed, and try again.';

export function useHasFailed(): boolean {
  return useSearchParams()[0].get('sso') === 'failed';
}
