import { type ComponentType, useEffect, useState } from 'react';
import { Loading } from '../ui/Loaded';

/**
 * Like React's `lazy`, for what people wait to see. React shows a Suspense fallback for at least
 * 300 ms, and a page's script mostly comes in a tenth of that.
 */
export function lazyPage<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
) {
  let loaded: ComponentType<Props> | undefined;

  return function LazyPage(props: Props) {
    const [{ Page, failure }, settle] = useState<{ Page?: ComponentType<Props>; failure?: Error }>({
      Page: loaded,
    });
    useEffect(() => {
      if (Page) return;
      load().then(
        (module) => settle({ Page: (loaded = module.default) }),
        (failure: Error) => settle({ failure }),
      );
    }, [Page]);

    if (failure) throw failure;
    return Page ? <Page {...props} /> : <Loading />;
  };
}
