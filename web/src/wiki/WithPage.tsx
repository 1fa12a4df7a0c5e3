import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { WikiPage } from '../api/types';
import { Found } from '../ui/Found';
import { pageQuery } from './queries';

export function WithPage({
  id,
  children,
}: {
  id: string;
  children: (page: WikiPage) => ReactNode;
}) {
  return (
    <Found noun="page" list="/wiki" query={useQuery(pageQuery(id))}>
      {children}
    </Found>
  );
}
