import './sso.css';
import { useQuery } from '@tanstack/react-query';
import { Building2 } from 'lucide-react';
import { useLocation } from 'wouter';
import { Notice } from '../ui/Notice';
import { NO_CAUSE, useHasFailed } from './failure';
import { offerQuery } from './queries';

/** Goes above a form that logs in. It leads back to this page, unless `next` names another. */
export function SsoButton({ next }: { next?: string }) {
  const offer = useQuery(offerQuery).data;
  const hasFailed = useHasFailed();
  const [path] = useLocation();
  const query = new URLSearchParams({ next: next ?? (path === '/login' ? '/' : path) });
  // Or the provider would send the account that was just refused, again and again.
  if (hasFailed) query.set('ask', 'true');
  if (!offer) return null;

  return (
    <>
      {hasFailed && <Notice tone="error">{offer.failure ?? NO_CAUSE}</Notice>}
      {offer.enabled && (
        <>
          <a className="button plain sso-button" href={`/api/sso/start?${query.toString()}`}>
            <Building2 />
            Continue with {offer.label}
          </a>
          <p className="sso-or hint">or</p>
        </>
      )}
    </>
  );
}
