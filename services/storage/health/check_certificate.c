/* check_certificate.c - Whether COVEY_DOMAIN's certificate is there, and is being renewed. */
#include "common/internal.h"
#include "common/settings.h"
#include "services/storage/health/checks.h"

#include <openssl/pem.h>

#define SEE_LOG "The log of `certificate`, or of nginx's container, says why: see docs/https.md."

enum { PATIENCE_MS = 3000, MAX_CHAIN_BYTES = 64 * 1024, DAY_SECONDS = 24 * 60 * 60 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

/* From nginx, since no service may see the folder that also holds the key. */
static X509 *fetch_certificate(void)
{
    const HttpRequest request = { "GET", .max_bytes = MAX_CHAIN_BYTES, .total_ms = PATIENCE_MS };
    g_autoptr(HttpTransfer) transfer =
        internal_start(settings.internal_url, "/certificate", request, NULL);
    g_autoptr(GString) chain = g_string_new(NULL);
    if (!http_read_all(transfer, chain, NULL))
        return NULL;
    g_autoptr(BIO) text = BIO_new_mem_buf(chain->str, (int)chain->len);
    return PEM_read_bio_X509(text, NULL, NULL, NULL);
}

/* A NULL from is now. */
static int64_t seconds_between(const ASN1_TIME *from, const ASN1_TIME *to)
{
    int days = 0;
    int seconds = 0;
    ASN1_TIME_diff(&days, &seconds, from, to);
    return (int64_t)days * DAY_SECONDS + seconds;
}

/* Renewal begins when a third of the lifetime is left, so by a quarter it has been failing. */
static void judge(const X509 *certificate, Findings *findings)
{
    const ASN1_TIME *end = X509_get0_notAfter(certificate);
    int64_t left = seconds_between(NULL, end);
    int days = (int)(left / DAY_SECONDS);
    if (left <= 0)
        findings_add(findings, FINDING_FAILURE, SEE_LOG, "That of %s has expired.",
                     settings.domain);
    else if (left < seconds_between(X509_get0_notBefore(certificate), end) / 4)
        findings_add(findings, FINDING_WARNING, SEE_LOG,
                     "That of %s has not been renewed, and has %d days left.", settings.domain,
                     days);
    findings_conclude(findings, "That of %s has %d days left.", settings.domain, days);
}

void check_certificate(const Survey *survey, Findings *findings)
{
    if (!settings.domain)
        return;
    g_autoptr(X509) certificate = fetch_certificate();
    if (certificate)
        judge(certificate, findings);
    else if (survey->is_stopped)
        findings_add(findings, FINDING_SKIPPED, NULL, "Covey is stopped.");
    else
        findings_add(findings, FINDING_FAILURE, SEE_LOG, "%s has none yet.", settings.domain);
}
