import { type ComponentType, type ReactNode, useEffect, useState } from 'react';
import { Loading } from '../ui/Loaded';

type Load<Props> = () => Promise<{ default: ComponentType<Props> }>;

/**
 * In place of React's `lazy`. React shows a Suspense fallback for at least 300 ms, and a script
 * mostly comes in a tenth of that.
 */
export function lazyPart<Props extends object>(
  load: Load<Props>,
  meanwhile?: (props: Props) => ReactNode,
) {
  let loaded: ComponentType<Props> | undefined;

  return function LazyPart(props: Props) {
    const [{ Part, failure }, settle] = useState<{ Part?: ComponentType<Props>; failure?: Error }>({
      Part: loaded,
    });
    useEffect(() => {
      if (Part) return;
      load().then(
        (module) => settle({ Part: (loaded = module.default) }),
        (failure: Error) => settle({ failure }),
      );
    }, [Part]);

    if (failure) throw failure;
    return Part ? <Part {...props} /> : meanwhile?.(props);
  };
}

export function lazyPage<Props extends object>(load: Load<Props>) {
  return lazyPart(load, () => <Loading />);
}
