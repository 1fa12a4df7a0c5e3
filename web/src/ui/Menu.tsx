import './overlay.css';
import * as Radix from '@radix-ui/react-dropdown-menu';
import type { ReactNode } from 'react';

interface Props {
  trigger: ReactNode;
  align?: 'start' | 'center' | 'end';
  children: ReactNode;
}

export function Menu({ trigger, align = 'start', children }: Props) {
  return (
    // A modal menu adds a style element, which the content security policy refuses.
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        {/* The portal is outside the page's landmarks. */}
        <section aria-label="Menu">
          <Radix.Content className="popup menu" align={align} sideOffset={6} collisionPadding={8}>
            {children}
          </Radix.Content>
        </section>
      </Radix.Portal>
    </Radix.Root>
  );
}

export function MenuItem(props: { onSelect: () => void; children: ReactNode }) {
  return <Radix.Item className="menu-item" {...props} />;
}
