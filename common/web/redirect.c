#include "common/web/redirect.h"

#include "common/web/url.h"

enum { MAX_REDIRECTS = 5 };

const char *redirect_target(const HttpTransfer *transfer)
{
    int status = http_status(transfer);
    bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;
    return redirects ? http_header(transfer, "location") : NULL;
}

GUri *redirect_follow(const char *address, RedirectStep step, void *data, GError **error)
{
    g_autoptr(GUri) url = url_parse(address, NULL, error);
    for (int n_redirects = 0; url; n_redirects++) {
        g_autofree char *target = NULL;
        if (!step(url, data, &target, error))
            return NULL;
        if (!target)
            return g_steal_pointer(&url);
        if (n_redirects == MAX_REDIRECTS)
            return fail_null(error, APP_ERROR_UPSTREAM, "The page redirects more than %d times.",
                             MAX_REDIRECTS);

        g_autoptr(GUri) previous = g_steal_pointer(&url);
        url = url_parse(target, previous, error);
        if (!url)
            g_prefix_error(error, "The page redirects to somewhere that cannot be fetched. ");
    }
    return NULL;
}
