import { useMutation } from '@tanstack/react-query';
import { Bell, BellOff } from 'lucide-react';
import { useMe } from '../account/me';
import { Button } from '../ui/Button';
import { ErrorNotice, Notice } from '../ui/Notice';
import { Section } from '../ui/Page';
import { chooseAlerts, useWantsAlerts } from './choice';
import { showAlert } from './watch';

function whyUnavailable() {
  if (!isSecureContext) return 'Browsers allow notifications only over HTTPS or on localhost.';
  if (!('Notification' in window && 'serviceWorker' in navigator))
    return 'This browser has no notifications here. On an iPhone or iPad, add Covey to the Home Screen and open it from there.';
}

export function AlertsSection() {
  const { id } = useMe();
  const unavailable = whyUnavailable();
  const isOn = useWantsAlerts() && !unavailable && Notification.permission === 'granted';
  const turnOn = useMutation({
    mutationFn: async () => {
      if ((await Notification.requestPermission()) !== 'granted')
        throw new Error(
          'The browser did not allow it. Allow notifications in its settings for this site.',
        );
      chooseAlerts(id, true);
      await showAlert('Notifications are on', 'This is how they look.', '/inbox');
    },
  });
  return (
    <Section
      title="Notifications"
      intro="Hear in this browser when an agent needs you or has finished. They arrive while Covey is open, even in the background."
    >
      {unavailable ? (
        <Notice>{unavailable}</Notice>
      ) : (
        <div className="row">
          <Button
            icon={isOn ? BellOff : Bell}
            busy={turnOn.isPending}
            onClick={() => (isOn ? chooseAlerts(id, false) : turnOn.mutate())}
          >
            Turn {isOn ? 'off' : 'on'} notifications
          </Button>
        </div>
      )}
      <ErrorNotice error={turnOn.error} />
    </Section>
  );
}
