#include "services/storage/backup/envelope.h"

#include "services/storage/backup/digest.h"
#include "services/storage/backup/disk.h"
#include "services/storage/people/password.h"

#include <sodium.h>

#define MAGIC "Covey backup 1\n"

enum {
    FRAME_BYTES = 64 * 1024,
    TAG_BYTES = crypto_secretstream_xchacha20poly1305_ABYTES,
    TAG_FINAL = crypto_secretstream_xchacha20poly1305_TAG_FINAL,
    PASSES = 3,
    MEBIBYTES = 64,
    MAX_PASSES =
        10, /* with the one byte for memory, bounds what a header can make a reader spend */
};

typedef crypto_secretstream_xchacha20poly1305_state Cipher;

typedef struct {
    char magic[sizeof MAGIC];
    unsigned char passes;
    unsigned char mebibytes;
    unsigned char salt[crypto_pwhash_argon2id_SALTBYTES];
    unsigned char nonce[crypto_secretstream_xchacha20poly1305_HEADERBYTES];
    unsigned char proof[TAG_BYTES]; /* an empty frame, which tells a wrong passphrase from damage */
} Header;

typedef struct {
    unsigned char skippable[8]; /* zstd's mark of such a frame, and its length */
    unsigned char sum[SHA256_DIGEST_LENGTH];
} Trailer;

typedef unsigned char Key[crypto_secretstream_xchacha20poly1305_KEYBYTES];

static bool derive_key(Key key, const Header *header, const char *passphrase)
{
    /* Keyboards differ in how they compose an accent. */
    g_autofree char *composed = g_utf8_validate(passphrase, -1, NULL)
                                    ? g_utf8_normalize(passphrase, -1, G_NORMALIZE_NFC)
                                    : g_strdup(passphrase);
    password_enter();
    bool derived =
        sodium_init() >= 0 &&
        crypto_pwhash(key, sizeof(Key), composed, strlen(composed), header->salt, header->passes,
                      (size_t)header->mebibytes << 20, crypto_pwhash_ALG_ARGON2ID13) == 0;
    password_leave();
    return derived;
}

static Trailer trailer_of(Digest *digest)
{
    Trailer trailer = { .skippable = { 0x50, 0x2a, 0x4d, 0x18, sizeof trailer.sum } };
    digest_take(digest, trailer.sum);
    return trailer;
}

/* ---- Writing ---- */

struct EnvelopeWriter {
    int fd;
    Digest *digest; /* NULL if it encrypts */
    Cipher cipher;
    size_t n_held;
    unsigned char held[FRAME_BYTES];
    unsigned char frame[FRAME_BYTES + TAG_BYTES];
};

static bool emit(EnvelopeWriter *writer, const void *bytes, size_t length, GError **error)
{
    return disk_check_room(writer->fd, error) &&
           (disk_write(writer->fd, bytes, length) || disk_fail(error, "Cannot write the archive"));
}

static bool begin_cipher(EnvelopeWriter *writer, const char *passphrase, GError **error)
{
    Header header = { MAGIC, .passes = PASSES, .mebibytes = MEBIBYTES };
    randombytes_buf(header.salt, sizeof header.salt);
    Key key;
    if (!derive_key(key, &header, passphrase))
        return disk_fail(error, "Cannot make a key from the passphrase");

    crypto_secretstream_xchacha20poly1305_init_push(&writer->cipher, header.nonce, key);
    crypto_secretstream_xchacha20poly1305_push(&writer->cipher, header.proof, NULL, writer->held, 0,
                                               NULL, 0, 0);
    sodium_memzero(key, sizeof key);
    return emit(writer, &header, sizeof header, error);
}

EnvelopeWriter *envelope_writer_new(int fd, const char *passphrase, GError **error)
{
    EnvelopeWriter *writer = g_new0(EnvelopeWriter, 1);
    writer->fd = fd;
    if (!passphrase)
        writer->digest = digest_new();
    else if (!begin_cipher(writer, passphrase, error))
        g_clear_pointer(&writer, envelope_writer_free);
    return writer;
}

static bool flush(EnvelopeWriter *writer, unsigned char tag, GError **error)
{
    size_t length = writer->n_held;
    writer->n_held = 0;
    if (writer->digest) {
        EVP_DigestUpdate(writer->digest, writer->held, length);
        return emit(writer, writer->held, length, error);
    }
    crypto_secretstream_xchacha20poly1305_push(&writer->cipher, writer->frame, NULL, writer->held,
                                               length, NULL, 0, tag);
    return emit(writer, writer->frame, length + TAG_BYTES, error);
}

bool envelope_write(EnvelopeWriter *writer, const void *bytes, size_t length, GError **error)
{
    for (size_t done = 0; done < length;) {
        size_t n = MIN(length - done, FRAME_BYTES - writer->n_held);
        memcpy(writer->held + writer->n_held, (const char *)bytes + done, n);
        writer->n_held += n;
        done += n;
        if (writer->n_held == FRAME_BYTES && !flush(writer, 0, error))
            return false;
    }
    return true;
}

/* The last frame is always a short one, so anything added after it spoils its tag. */
bool envelope_finish(EnvelopeWriter *writer, GError **error)
{
    if (!flush(writer, TAG_FINAL, error))
        return false;
    if (!writer->digest)
        return true;
    Trailer trailer = trailer_of(writer->digest);
    return emit(writer, &trailer, sizeof trailer, error);
}

void envelope_writer_free(EnvelopeWriter *writer)
{
    EVP_MD_CTX_free(writer->digest);
    sodium_memzero(writer, sizeof *writer);
    g_free(writer);
}

/* ---- Reading ---- */

struct EnvelopeReader {
    int fd;
    bool locked;
    bool ended;
    Header header;
    Cipher cipher;
    Digest *digest; /* NULL if it decrypts */
    size_t n_held;  /* bytes of frame that may turn out to be the trailer */
    unsigned char frame[FRAME_BYTES + TAG_BYTES];
    unsigned char text[FRAME_BYTES + TAG_BYTES];
};

EnvelopeReader *envelope_reader_new(int fd, GError **error)
{
    g_autoptr(EnvelopeReader) reader = g_new0(EnvelopeReader, 1);
    const Header *header = &reader->header;
    reader->fd = fd;
    ssize_t length = disk_read(fd, &reader->header, sizeof *header);
    if (length < 0) {
        disk_fail(error, "Cannot read the archive");
        return NULL;
    }
    if (length < (ssize_t)sizeof *header)
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": it has only %zd bytes.", length);

    reader->locked = memcmp(header->magic, MAGIC, sizeof MAGIC) == 0;
    if (!reader->locked) {
        reader->digest = digest_new();
        reader->n_held = sizeof *header;
        memcpy(reader->frame, header, sizeof *header);
    } else if (!header->passes || header->passes > MAX_PASSES || !header->mebibytes) {
        return fail_null(error, APP_ERROR_MALFORMED, DAMAGED ": its header makes no sense.");
    }
    return g_steal_pointer(&reader);
}

bool envelope_is_encrypted(const EnvelopeReader *reader)
{
    return !reader->digest;
}

bool envelope_is_locked(const EnvelopeReader *reader)
{
    return reader->locked;
}

bool envelope_unlock(EnvelopeReader *reader, const char *passphrase)
{
    const Header *header = &reader->header;
    Key key;
    reader->locked =
        !derive_key(key, header, passphrase) ||
        crypto_secretstream_xchacha20poly1305_init_pull(&reader->cipher, header->nonce, key) < 0 ||
        crypto_secretstream_xchacha20poly1305_pull(&reader->cipher, reader->text, NULL, NULL,
                                                   header->proof, TAG_BYTES, NULL, 0) < 0;
    sodium_memzero(key, sizeof key);
    return !reader->locked;
}

/* These two turn the frame's bytes into text, and return its length, or -1 if they are wrong. */

static ssize_t decrypt(EnvelopeReader *reader, size_t length)
{
    unsigned char tag = 0;
    if (crypto_secretstream_xchacha20poly1305_pull(&reader->cipher, reader->text, NULL, &tag,
                                                   reader->frame, length, NULL, 0) < 0 ||
        reader->ended != (tag == TAG_FINAL))
        return -1;
    return (ssize_t)length - TAG_BYTES;
}

static ssize_t hold_back_trailer(EnvelopeReader *reader, size_t length)
{
    reader->n_held = sizeof(Trailer);
    length -= reader->n_held;
    memcpy(reader->text, reader->frame, length);
    memmove(reader->frame, reader->frame + length, reader->n_held);
    EVP_DigestUpdate(reader->digest, reader->text, length);
    if (!reader->ended)
        return (ssize_t)length;

    Trailer trailer = trailer_of(reader->digest);
    return memcmp(&trailer, reader->frame, sizeof trailer) == 0 ? (ssize_t)length : -1;
}

ssize_t envelope_read(EnvelopeReader *reader, const void **bytes, GError **error)
{
    g_assert(!reader->locked);
    *bytes = reader->text;
    if (reader->ended)
        return 0;

    size_t held = reader->n_held;
    ssize_t n = disk_read(reader->fd, reader->frame + held, sizeof reader->frame - held);
    if (n < 0) {
        disk_fail(error, "Cannot read the archive");
        return -1;
    }
    size_t length = held + (size_t)n;
    reader->ended = length < sizeof reader->frame;
    n = reader->digest ? hold_back_trailer(reader, length) : decrypt(reader, length);
    if (n < 0)
        fail(error, APP_ERROR_MALFORMED,
             reader->digest ? DAMAGED ", or is no backup of Covey's: its checksum is wrong."
                            : DAMAGED ": it cannot be decrypted.");
    return n;
}

void envelope_reader_free(EnvelopeReader *reader)
{
    EVP_MD_CTX_free(reader->digest);
    sodium_memzero(reader, sizeof *reader);
    g_free(reader);
}
