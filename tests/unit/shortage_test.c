/* What happens when the system refuses a thread, memory or SHA-256, or Redis has gone. */
#include "common/api/listener.h"
#include "common/bundle/bundle.h"
#include "common/error.h"
#include "common/redis/redis.h"
#include "common/threads.h"
#include "services/storage/backup/digest.h"
#include "services/storage/backup/passphrase.h"
#include "services/storage/people/password.h"

#include <glib/gstdio.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static void set_stack_size(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    g_assert_cmpint(pthread_setattr_default_np(&attributes), ==, 0);
    pthread_attr_destroy(&attributes);
}

static void count(void *n_done, void *data G_GNUC_UNUSED)
{
    g_atomic_int_inc((int *)n_done);
    g_main_context_wakeup(NULL);
}

static void test_work_waits_for_a_thread(void)
{
    static int n_done;
    static GThreadPool *pool;
    pool = g_thread_pool_new(count, NULL, -1, false, NULL);

    set_stack_size((size_t)1 << 60); /* more than there are addresses */
    g_test_expect_message(G_LOG_DOMAIN, G_LOG_LEVEL_WARNING, "work is waiting for a thread*");
    threads_push(pool, &n_done);
    g_test_assert_expected_messages();
    g_main_context_iteration(NULL, true); /* a try that fails too */
    g_assert_cmpint(g_atomic_int_get(&n_done), ==, 0);

    set_stack_size((size_t)1 << 20);
    while (g_atomic_int_get(&n_done) == 0)
        g_main_context_iteration(NULL, true);
}

static rlim_t mapped_bytes(void)
{
    g_autofree char *pages = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &pages, NULL, NULL));
    return g_ascii_strtoull(pages, NULL, 10) * (rlim_t)getpagesize();
}

/* Returns the limit to put back. */
static struct rlimit limit_memory(void)
{
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){ mapped_bytes() + (32 << 20), usual.rlim_max });
    return usual;
}

static void test_no_memory_is_no_wrong_passphrase(void)
{
    int fd = memfd_create("archive", MFD_CLOEXEC);
    envelope_writer_free(envelope_writer_new(fd, "right", NULL));
    lseek(fd, 0, SEEK_SET);
    g_autoptr(EnvelopeReader) reader = envelope_reader_new(fd, NULL);
    g_assert_nonnull(reader);

    g_autofree char *file = NULL;
    close(g_file_open_tmp(NULL, &file, NULL));
    g_assert_true(g_file_set_contents(file, "right", -1, NULL));

    const struct rlimit usual = limit_memory();
    g_autoptr(GError) error = NULL;
    passphrase_unlock(reader, file, &error);
    setrlimit(RLIMIT_AS, &usual);
    g_unlink(file);
    close(fd);
    g_assert_error(error, APP_ERROR, APP_ERROR_UNAVAILABLE);
}

static void test_no_memory_is_no_wrong_password(void)
{
    g_autofree char *hash = password_hash("right", NULL);
    bool matches = true;
    g_assert_true(password_compare("wrong", hash, &matches, NULL));
    g_assert_false(matches);

    const struct rlimit usual = limit_memory();
    g_autoptr(GError) error = NULL;
    bool compared = password_compare("right", hash, &matches, &error);
    setrlimit(RLIMIT_AS, &usual);
    g_assert_false(compared);
    g_assert_error(error, APP_ERROR, APP_ERROR_UNAVAILABLE);
}

static void answer_once(int listener, const char *expected)
{
    char command[BUFSIZ] = "";
    int peer = accept(listener, NULL, NULL);
    g_assert_cmpint(read(peer, command, sizeof command - 1), >, 0);
    g_assert_nonnull(strstr(command, expected));
    g_assert_cmpint(write(peer, ":0\r\n", 4), ==, 4);
    close(peer);
}

static void test_sender_outlives_redis(void)
{
    (void)signal(SIGPIPE, SIG_DFL);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "redis", NULL);
    g_autofree char *url = g_strconcat("unix://", path, NULL);
    int listener = listener_open(path, NULL);
    g_assert_true(redis_init(url, "00000000", NULL));

    redis_send("PUBLISH news first");
    answer_once(listener, "first");
    redis_send("PUBLISH news second");
    answer_once(listener, "second");

    redis_stop();
    close(listener);
    g_unlink(path);
    g_rmdir(folder);
}

static void test_caller_is_told_of_redis(void)
{
    (void)signal(SIGPIPE, SIG_DFL);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "redis", NULL);
    g_autofree char *url = g_strconcat("unix://", path, NULL);
    g_autofree char *too_long = g_strdup_printf("unix:///%0107d", 0);
    int listener = listener_open(path, NULL);
    g_assert_false(redis_init(too_long, "00000000", NULL));
    g_assert_true(redis_init(url, "00000000", NULL));

    g_autoptr(GError) error = NULL;
    g_autoptr(redisContext) dropped = redis_connect(1, NULL);
    close(accept(listener, NULL, NULL));
    g_assert_null(redis_call(dropped, &error, "PING"));
    g_assert_cmpstr(error->message, ==, "Redis: Broken pipe");

    g_clear_error(&error);
    g_autoptr(redisContext) ignored = redis_connect(1, NULL);
    g_assert_null(redis_call(ignored, &error, "PING"));
    g_assert_cmpstr(error->message, ==, "Redis: no answer in time");

    redis_stop();
    close(listener);
    g_unlink(path);
    g_rmdir(folder);
}

static void digest_a_backup(void)
{
    EVP_MD_CTX_free(digest_new());
}

static void digest_a_bundle(void)
{
    g_autoptr(GBytes) packed = g_bytes_new_static("x", 1);
    bundle_digest(packed);
}

static void test_no_sha256_is_no_checksum(const void *data)
{
    if (g_test_subprocess()) {
        EVP_set_default_properties(NULL, "provider=none");
        (g_str_equal(data, "backup") ? digest_a_backup : digest_a_bundle)();
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr("*OpenSSL offers no SHA-256*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shortage/no-memory-is-no-wrong-password",
                    test_no_memory_is_no_wrong_password);
    g_test_add_func("/shortage/no-memory-is-no-wrong-passphrase",
                    test_no_memory_is_no_wrong_passphrase);
    g_test_add_func("/shortage/sender-outlives-redis", test_sender_outlives_redis);
    g_test_add_func("/shortage/caller-is-told-of-redis", test_caller_is_told_of_redis);
    g_test_add_data_func("/shortage/no-sha256/backup", "backup", test_no_sha256_is_no_checksum);
    g_test_add_data_func("/shortage/no-sha256/bundle", "bundle", test_no_sha256_is_no_checksum);
    g_test_add_func("/shortage/work-waits-for-a-thread", test_work_waits_for_a_thread);
    return g_test_run();
}
