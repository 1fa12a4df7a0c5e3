#include "common/service.h"

#include "common/address.h"
#include "common/api/auth.h"
#include "common/api/listener.h"
#include "common/api/openapi.h"
#include "common/api/router.h"
#include "common/api/scope.h"
#include "common/api/server.h"
#include "common/catalogue.h"
#include "common/copy.h"
#include "common/deadman.h"
#include "common/heap.h"
#include "common/log.h"
#include "common/maintenance.h"
#include "common/redis/bus.h"
#include "common/redis/redis.h"
#include "common/settings.h"

#include <glib-unix.h>
#include <openssl/crypto.h>
#include <sodium.h>
#include <sys/signalfd.h>
#include <sysexits.h>
#include <unistd.h>

#ifdef CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif

enum { LAST_WRITES_MS = 20 };

static const Service *running;
static GMainLoop *main_loop;

static bool prepare(const Service *service, GError **error)
{
    if (!settings_load(service->isolated, error) || !log_set_level(settings.log_level, error) ||
        !address_permit(settings.allowed_addresses, error))
        return false;
    if (service->before_migration)
        settings_warn_of_unknown(); /* in one log only */
    return service->isolated || installation_join(service->before_migration, error);
}

static gboolean quit(void *data G_GNUC_UNUSED)
{
    g_main_loop_quit(main_loop);
    return G_SOURCE_REMOVE;
}

static gboolean stop(void *data G_GNUC_UNUSED)
{
    if (running->stop)
        running->stop();
    g_timeout_add(LAST_WRITES_MS, quit, NULL);
    return G_SOURCE_REMOVE;
}

/* The main loop keeps turning meanwhile, so listeners hear how the last work ends. */
static void *drain(void *data G_GNUC_UNUSED)
{
    server_close();
    if (running->drain)
        running->drain();
    server_wait();
    if (!running->isolated)
        redis_stop();
    g_timeout_add(LAST_WRITES_MS, stop, NULL);
    return NULL;
}

static gboolean on_signal(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                          void *data G_GNUC_UNUSED)
{
    g_message("stopping");
    if (!running->isolated)
        bus_withdraw();
    g_thread_unref(g_thread_new("drain", drain, NULL));
    return G_SOURCE_REMOVE;
}

/* Call before starting any thread: they inherit the mask, so no call of theirs is interrupted. */
static void watch_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    g_unix_fd_add(signalfd(-1, &signals, SFD_CLOEXEC), G_IO_IN, on_signal, NULL);

    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static bool join(const Service *service, GError **error)
{
    auth_init(installation.id.text);
    maintenance_listen();
    return redis_init(settings.redis_url, installation.id.text, error) &&
           scope_declare(service->name, service->operations, error) &&
           catalogue_declare_operations(service->name, service->operations, error);
}

static bool serve(const Service *service, GError **error)
{
    running = service;
    main_loop = g_main_loop_new(NULL, false);
    watch_signals();
    router_init(service->operations);
    copy_start(service->name);

    if ((!service->isolated && !join(service, error)) ||
        (service->start && !service->start(error)) || !server_start(settings.socket, error))
        return false;
    /* The sandbox has no other copy to stand in, and its end would take people's terminals along.
     */
    if (!service->isolated && !deadman_start(error))
        return false;
    if (!service->isolated)
        bus_start(service->name);

    g_message("ready");
    g_main_loop_run(main_loop);
    g_message("stopped");
    return true;
}

/* Not by exit(): libxml2's destructor would pull its state from under threads that still run. */
static _Noreturn void leave(void)
{
#ifdef CHECKS_LEAKS
    __lsan_do_leak_check();
#endif
    _exit(EX_OK);
}

static int print_openapi(const Service *service)
{
    json_auto_t *document = openapi_document(service->operations);
    return json_dumpf(document, stdout, JSON_INDENT(2)) == 0 ? EX_OK : EX_IOERR;
}

static int print_settings(void)
{
    g_autofree char *page = settings_describe();
    return fputs(page, stdout) >= 0 ? EX_OK : EX_IOERR;
}

static int probe(void)
{
    g_autoptr(GError) error = NULL;
    if (listener_probe(g_getenv("COVEY_SOCKET"), &error))
        return EX_OK;
    g_printerr("%s\n", error->message);
    return EXIT_FAILURE;
}

static int print_usage(const Service *service)
{
    g_printerr("Usage: covey-%s [openapi | settings | probe", service->name);
    for (const Command *command = service->commands; command && command->name; command++)
        g_printerr(" | %s", command->name);
    g_printerr("]\nSettings come from the environment: see docs/configuration.md.\n");
    return EX_USAGE;
}

/* words starts after the program's name. */
static int run_word(const Service *service, char **words)
{
    for (const Command *command = service->commands; command && command->name; command++)
        if (g_str_equal(command->name, words[0]))
            return command_perform(command, words);
    if (!words[1] && g_str_equal(words[0], "openapi"))
        return print_openapi(service);
    if (!words[1] && g_str_equal(words[0], "settings"))
        return print_settings();
    return !words[1] && g_str_equal(words[0], "probe") ? probe() : print_usage(service);
}

int service_run(const Service *service, int argc, char **argv)
{
    /* Threads outlive main(), and libpq and libcurl use OpenSSL on them. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    if (sodium_init() < 0)
        return EX_SOFTWARE;
    if (argc > 1)
        return run_word(service, argv + 1);

    heap_tune();
    g_autofree char *program = g_strconcat("covey-", service->name, NULL);
    g_set_prgname(program);
    log_init(service->name);
    g_autoptr(GError) error = NULL;
    if (prepare(service, &error) && serve(service, &error))
        leave();

    /* What is only unavailable, as when a restore begins just now, mends with the next start. */
    g_log(NULL, error_is(error, APP_ERROR_UNAVAILABLE) ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_CRITICAL,
          "%s", error->message);
    return error_is(error, APP_ERROR_INVALID) ? EX_CONFIG : EX_SOFTWARE;
}
