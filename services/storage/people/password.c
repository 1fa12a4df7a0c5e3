#include "services/storage/people/password.h"

#include "common/error.h"

#include <sodium.h>
#include <sys/mman.h>

#define SHORT_OF_MEMORY "The server is short of memory. Try again."

enum { MAX_AT_ONCE = 2 };

static GMutex lock;
static GCond left;
static int n_working;

void password_enter(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    while (n_working == MAX_AT_ONCE)
        g_cond_wait(&left, &lock);
    n_working++;
}

void password_leave(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    n_working--;
    g_cond_signal(&left);
}

/* Keyboards compose the same accented letter in different ways. */
static char *normalised(const char *password)
{
    return g_utf8_normalize(password, -1, G_NORMALIZE_NFKC);
}

char *password_hash(const char *password, GError **error)
{
    g_autofree char *text = normalised(password);
    char hash[crypto_pwhash_STRBYTES];

    password_enter();
    int result =
        crypto_pwhash_str_alg(hash, text, strlen(text), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                              crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13);
    password_leave();

    if (result < 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE, SHORT_OF_MEMORY);
    return g_strdup(hash);
}

bool password_check_room(GError **error)
{
    const size_t size = crypto_pwhash_MEMLIMIT_INTERACTIVE;
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (room != MAP_FAILED && munmap(room, size) == 0) ||
           fail(error, APP_ERROR_UNAVAILABLE, SHORT_OF_MEMORY);
}

bool password_compare(const char *password, const char *hash, bool *matches, GError **error)
{
    *matches = false;
    if (!hash) {
        g_autofree char *unused = password_hash(password, error);
        return unused != NULL;
    }
    g_autofree char *text = normalised(password);

    password_enter();
    *matches = crypto_pwhash_str_verify(hash, text, strlen(text)) == 0;
    bool compared = *matches || password_check_room(error);
    password_leave();
    return compared;
}
