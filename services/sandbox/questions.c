#include "services/sandbox/questions.h"

#include "common/descriptor.h"
#include "common/error.h"
#include "common/id.h"
#include "common/sandbox/parcel.h"
#include "common/sandbox/question.h"

struct Questions {
    int listener;
    QuestionCarrier carry;
    void *data;
    GThread *thread;
    int n_asked;
    size_t n_bytes;
    bool is_limited;

    /* Under the lock. */
    GCond changed;
    Id answer_to; /* names the question that is open */
    GBytes *answer;
    bool closed;
};

static GMutex lock;
static GQueue waiting; /* of Questions, each with a question open */

static json_t *read_question(Questions *questions, int fd, GError **error)
{
    g_autofree char *bytes = g_malloc(QUESTION_MAX_BYTES);
    ssize_t length = recv(fd, bytes, QUESTION_MAX_BYTES, MSG_TRUNC);
    if (length > QUESTION_MAX_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "A question may be at most %d KiB long.",
                         QUESTION_MAX_KIB);
    if (questions->is_limited && questions->n_asked == MAX_QUESTIONS)
        return fail_null(error, APP_ERROR_TOO_MANY, "One command may ask at most %d times.",
                         MAX_QUESTIONS);
    questions->n_asked++;

    /* One level is left for the line that carries it. */
    json_auto_t *question =
        json_parse_within(bytes, (size_t)MAX(length, 0), JSON_MAX_DEPTH - 1, NULL);
    if (!json_is_object(question))
        return fail_null(error, APP_ERROR_MALFORMED, "A question must be a JSON object.");

    g_autofree char *carried = json_format(question);
    questions->n_bytes += strlen(carried);
    if (questions->is_limited && questions->n_bytes > QUESTIONS_MAX_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "One command may ask at most %d MiB in all.",
                         QUESTIONS_MAX_MIB);
    return json_incref(question);
}

GBytes *questions_refusal(const char *reason)
{
    json_auto_t *answer = json_pack("{s:s}", "error", reason);
    return g_string_free_to_bytes(parcel_new(answer));
}

/* Returns NULL if the command ends first. */
static GBytes *pass_on(Questions *questions, json_t *question)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    questions->answer_to = id_new();
    json_auto_t *line =
        json_pack("{s:O, s:s}", "question", question, "answer_to", questions->answer_to.text);
    if (!questions->carry(line, questions->data))
        return questions_refusal("The turn that this command was part of has ended.");

    g_queue_push_tail(&waiting, questions);
    while (!questions->answer && !questions->closed)
        g_cond_wait(&questions->changed, &lock);
    g_queue_remove(&waiting, questions);
    return g_steal_pointer(&questions->answer);
}

/* Returns false once the command has ended. */
static bool serve_one(Questions *questions)
{
    g_auto(Descriptor) fd = accept4(questions->listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return false;
    g_autoptr(GError) error = NULL;
    json_auto_t *question = read_question(questions, fd, &error);
    g_autoptr(GBytes) answer =
        question ? pass_on(questions, question) : questions_refusal(error->message);
    if (answer)
        send(fd, g_bytes_get_data(answer, NULL), g_bytes_get_size(answer),
             MSG_DONTWAIT | MSG_NOSIGNAL);
    return answer != NULL;
}

/* On a thread of its own, so that nothing a command does here can hold up its limits. */
static void *serve(void *data)
{
    while (serve_one(data))
        continue;
    return NULL;
}

Questions *questions_open(int listener, bool is_limited, QuestionCarrier carry, void *data,
                          GError **error)
{
    g_autofree Questions *questions = g_new(Questions, 1);
    *questions =
        (Questions){ .listener = listener, .is_limited = is_limited, .carry = carry, .data = data };
    questions->thread = g_thread_try_new("questions", serve, questions, NULL);
    if (!questions->thread)
        return fail_null(error, APP_ERROR_TOO_MANY,
                         "The server has no thread to spare. Try again later.");
    return g_steal_pointer(&questions);
}

void questions_close(Questions *questions)
{
    g_mutex_lock(&lock);
    questions->closed = true;
    g_cond_signal(&questions->changed);
    g_mutex_unlock(&lock);

    shutdown(questions->listener, SHUT_RDWR);
    g_thread_join(questions->thread);
    g_cond_clear(&questions->changed);
    g_free(questions);
}

void questions_answer(const char *answer_to, GBytes *answer)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    for (const GList *link = waiting.head; link; link = link->next) {
        Questions *questions = link->data;
        if (!questions->answer && g_str_equal(questions->answer_to.text, answer_to)) {
            questions->answer = g_bytes_ref(answer);
            g_cond_signal(&questions->changed);
        }
    }
}
