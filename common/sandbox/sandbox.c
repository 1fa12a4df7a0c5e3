#include "common/sandbox/sandbox.h"

#include "common/bundle/store.h"
#include "common/error.h"
#include "common/mcp/handshake.h"
#include "common/sandbox/parcel.h"
#include "common/sandbox/question.h"
#include "common/sandbox/terminal.h"
#include "common/sandbox/trip.h"
#include "common/settings.h"
#include "common/text.h"

/* How long a sandbox that has frozen can hold its caller. */
enum {
    CHECK_PATIENCE_MS = 3 * 1000,
    SLACK_MS = 40 * 1000, /* for a command to start and end */
    REMOVAL_PATIENCE_MS = 5 * 60 * 1000,
};

/* How much of its caller's memory it can take. */
enum {
    LABEL_BYTES = 1024 * 1024,                 /* beside any output that was asked for */
    TERMINALS_BYTES = 16 * TERMINAL_LOG_BYTES, /* the largest screen, or every terminal's state */
    MESSAGE_BYTES = 2 * MCP_MAX_MESSAGE_BYTES, /* a process's, which may grow as it is passed on */
};

void sandbox_result_clear(SandboxResult *result)
{
    if (result->output)
        g_string_free(result->output, true);
    if (result->errors)
        g_string_free(result->errors, true);
    g_free(result->limit_hit);
    *result = (SandboxResult){ 0 };
}

/* Returns the answer's body. */
static GBytes *call(int backend, Signed request, int64_t patience_ms, Cancel *cancel,
                    GError **error)
{
    g_autoptr(Trip) trip =
        trip_begin(backend, request, (Patience){ patience_ms, LABEL_BYTES }, cancel);
    return trip_finish(trip, g_string_new(NULL), error);
}

/* Consumes the parcel. */
Trip *sandbox_post(const Folder *folder, const char *verb, GString *parcel, Patience extra,
                   Cancel *cancel)
{
    g_autofree char *path = g_strdup_printf("/sandbox/folders/%s/%s", folder->id.text, verb);
    g_autoptr(GBytes) body = g_string_free_to_bytes(parcel);
    return trip_begin(folder_backend(&folder->id), (Signed){ "POST", path, .body = body },
                      (Patience){ extra.ms + SLACK_MS, extra.bytes + LABEL_BYTES }, cancel);
}

/* Sends a parcel, which it consumes, and opens the one that comes back. */
static json_t *exchange(const Folder *folder, const char *verb, GString *parcel, Patience extra,
                        Cancel *cancel, GBytes **rest, GError **error)
{
    g_autoptr(Trip) trip = sandbox_post(folder, verb, parcel, extra, cancel);
    g_autoptr(GBytes) answer = trip_finish(trip, g_string_new(NULL), error);
    return answer ? parcel_open(answer, rest, error) : NULL;
}

/* The same, where the answer is only a receipt. */
static bool tell(const Folder *folder, const char *verb, GString *parcel, int64_t wait_ms,
                 Cancel *cancel, GError **error)
{
    g_autoptr(GBytes) nothing = NULL;
    json_auto_t *receipt =
        exchange(folder, verb, parcel, (Patience){ .ms = wait_ms }, cancel, &nothing, error);
    return receipt != NULL;
}

char *sandbox_find_answer(SandboxAnswer find, void *answerer, const json_t *question)
{
    g_autoptr(GError) cause = NULL;
    json_auto_t *answer = find(question, answerer, &cause);
    g_autofree char *text = answer ? json_format(answer) : NULL;
    if (text && strlen(text) <= QUESTION_MAX_BYTES)
        return g_steal_pointer(&text);
    if (text)
        fail(&cause, APP_ERROR_TOO_LARGE, "The answer is longer than %d KiB.", QUESTION_MAX_KIB);
    json_auto_t *refusal = json_pack("{s:s}", "error", error_detail(cause));
    return json_format(refusal);
}

static bool send_answer(const SandboxCommand *command, const json_t *line, Cancel *cancel,
                        GError **error)
{
    g_autofree char *answer =
        sandbox_find_answer(command->answer, command->answerer, json_object_get(line, "question"));
    json_auto_t *label = json_pack("{s:s?}", "answer_to", json_get_text(line, "answer_to"));
    return tell(&command->folder, "answer", g_string_append(parcel_new(label), answer), 0, cancel,
                error);
}

/* Answers any lines that are questions, and leaves in body the label that follows them. */
static bool await_label(const SandboxCommand *command, Trip *trip, GString *body, Cancel *cancel,
                        GError **error)
{
    for (;;) {
        const char *end = memchr(body->str, '\n', MIN(body->len, LABEL_BYTES));
        if (!end && body->len >= LABEL_BYTES)
            return fail(error, APP_ERROR_UPSTREAM, TRIP_TOO_MUCH);
        if (!end) {
            gssize n_read = trip_read(trip, body, error);
            if (n_read <= 0)
                return n_read == 0;
            continue;
        }
        json_auto_t *line =
            command->may_ask ? json_parse(body->str, (size_t)(end - body->str), NULL) : NULL;
        if (!json_object_get(line, "question"))
            return true;
        g_string_erase(body, 0, end + 1 - body->str);
        if (!send_answer(command, line, cancel, error))
            return false;
    }
}

/* Output is held here, so this host's limit counts on every backend. */
static size_t max_output_of(const SandboxCommand *command)
{
    return command->max_output ?: (size_t)settings.sandbox_output_kb * 1024;
}

static GString *pack_command(const SandboxCommand *command)
{
    json_t *argv = json_array();
    for (const char *const *argument = command->argv; *argument; argument++)
        json_array_append_new(argv, json_string(*argument));
    json_auto_t *label =
        json_pack("{s:o, s:I, s:I, s:b, s:b}", "argv", argv, "timeout_ms",
                  (json_int_t)command->timeout_ms, "max_output", (json_int_t)max_output_of(command),
                  "network", command->network, "merge_errors", command->merge_errors);
    if (command->read_only)
        json_object_set_new(label, "read_only", json_true());
    if (command->sees_history)
        json_object_set_new(label, "sees_history", json_true());
    if (command->needs_folder)
        json_object_set_new(label, "needs_folder", json_true());
    if (command->tree_use != TREE_INSIDE)
        json_object_set_new(label, "tree_use", json_integer(command->tree_use));
    parcel_name_tree(label, &command->folder);
    if (command->may_ask)
        json_object_set_new(label, "may_ask", json_true());
    if (command->origin)
        json_object_set_new(label, "origin", json_string(command->origin));
    if (*command->person.text)
        json_object_set_new(label, "person", json_string(command->person.text));
    if (command->remote.url)
        json_object_set_new(label, "remote",
                            json_pack("{s:s, s:s*, s:b}", "url", command->remote.url,
                                      "authorization", command->remote.authorization, "pushes",
                                      command->remote.pushes));
    json_t *mounts = json_array();
    json_object_set_new(label, "mounts", mounts);
    for (size_t i = 0; i < command->n_mounts; i++)
        json_array_append_new(mounts, json_pack("{s:s, s:s}", "digest", command->mounts[i].digest,
                                                "path", command->mounts[i].path));

    size_t length = 0;
    const char *input = command->input ? g_bytes_get_data(command->input, &length) : NULL;
    return g_string_append_len(parcel_new(label), input, (gssize)length);
}

/* With no bytes, this only asks whether the sandbox has the bundle. */
static bool offer_bundle(const Folder *folder, const char *digest, GBytes *packed, Cancel *cancel,
                         GError **error)
{
    json_auto_t *label = json_pack("{s:s}", "digest", digest);
    GString *parcel = parcel_new(label);
    if (packed)
        g_string_append_len(parcel, g_bytes_get_data(packed, NULL),
                            (gssize)g_bytes_get_size(packed));
    return tell(folder, "bundle", parcel, 0, cancel, error);
}

bool sandbox_supply(const SandboxCommand *command, Cancel *cancel, GError **error)
{
    for (size_t i = 0; i < command->n_mounts; i++) {
        const char *digest = command->mounts[i].digest;
        if (offer_bundle(&command->folder, digest, NULL, cancel, NULL))
            continue;
        g_autoptr(GBytes) packed = bundle_load_packed(command->db, digest, error);
        if (!packed || !offer_bundle(&command->folder, digest, packed, cancel, error))
            return false;
    }
    return true;
}

static json_t *try_command(const SandboxCommand *command, const char *verb, int64_t wait_ms,
                           Cancel *cancel, GBytes **rest, GError **error)
{
    const Patience extra = { wait_ms, max_output_of(command) +
                                          (command->may_ask ? QUESTIONS_MAX_BYTES : 0) };
    g_autoptr(Trip) trip =
        sandbox_post(&command->folder, verb, pack_command(command), extra, cancel);
    g_autoptr(GString) start = g_string_new(NULL);
    if (!await_label(command, trip, start, cancel, error))
        return NULL;
    g_autoptr(GBytes) answer = trip_finish(trip, g_steal_pointer(&start), error);
    return answer ? parcel_open(answer, rest, error) : NULL;
}

static json_t *send_command(const SandboxCommand *command, const char *verb, int64_t wait_ms,
                            Cancel *cancel, GBytes **rest, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *label = try_command(command, verb, wait_ms, cancel, rest, &cause);
    if (label)
        return label;
    if (!error_is(cause, APP_ERROR_CONFLICT))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (sandbox_supply(command, cancel, error))
        return try_command(command, verb, wait_ms, cancel, rest, error);
    return NULL;
}

static void unpack_result(const json_t *label, GBytes *streams, SandboxResult *result)
{
    size_t length = 0;
    const char *bytes = g_bytes_get_data(streams, &length);
    size_t n_output = MIN(length, (size_t)json_get_int(label, "output_bytes"));
    *result = (SandboxResult){
        .output = g_string_new_len(bytes, (gssize)n_output),
        .errors = g_string_new_len(length > 0 ? bytes + n_output : "", (gssize)(length - n_output)),
        .exit_code = (int)json_get_int(label, "exit_code"),
        .limit_hit = g_strdup(json_get_text(label, "limit_hit")),
    };
}

bool sandbox_run(const SandboxCommand *command, Cancel *cancel, SandboxResult *result,
                 GError **error)
{
    int64_t run_ms =
        command->timeout_ms > 0 ? command->timeout_ms : (int64_t)settings.sandbox_seconds * 1000;
    g_autoptr(GBytes) streams = NULL;
    json_auto_t *label =
        send_command(command, "run", SANDBOX_QUEUE_MS + run_ms, cancel, &streams, error);
    if (label)
        unpack_result(label, streams, result);
    return label != NULL;
}

bool sandbox_start(const SandboxCommand *command, Cancel *cancel, Id *job, GError **error)
{
    g_autoptr(GBytes) nothing = NULL;
    json_auto_t *label = send_command(command, "start", 0, cancel, &nothing, error);
    if (label)
        *job = id_from(json_get_text(label, "job") ?: "");
    return label != NULL;
}

bool sandbox_read(const SandboxReading *reading, Cancel *cancel, SandboxProgress *progress,
                  GError **error)
{
    json_auto_t *question =
        json_pack("{s:s, s:I, s:I, s:I, s:b}", "job", reading->job.text, "offset",
                  (json_int_t)reading->offset, "max_bytes", (json_int_t)reading->max_bytes,
                  "wait_ms", (json_int_t)reading->wait_ms, "stop", reading->stop);
    g_autoptr(GBytes) streams = NULL;
    json_auto_t *label =
        exchange(&reading->folder, "read", parcel_new(question),
                 (Patience){ reading->wait_ms, reading->max_bytes }, cancel, &streams, error);
    if (!label)
        return false;

    unpack_result(label, streams, &progress->result);
    progress->running = json_get_bool(label, "running");
    progress->total_bytes = (size_t)json_get_int(label, "total_bytes");
    return true;
}

bool sandbox_stop_from(const Folder *folder, const char *origin_id, GError **error)
{
    json_auto_t *request = json_pack("{s:s}", "origin", origin_id);
    return tell(folder, "stop", parcel_new(request), 0, NULL, error);
}

bool sandbox_remove_tree(const Folder *folder, Cancel *cancel, GError **error)
{
    json_auto_t *request = json_object();
    parcel_name_tree(request, folder);
    return tell(folder, "remove-tree", parcel_new(request), REMOVAL_PATIENCE_MS, cancel, error);
}

json_t *sandbox_ask_server(const Folder *folder, const json_t *question, Cancel *cancel,
                           char **protocol, GError **error)
{
    json_auto_t *request = json_copy((json_t *)question);
    parcel_name_tree(request, folder);
    g_autoptr(GBytes) response = NULL;
    json_auto_t *label = exchange(folder, "ask", parcel_new(request),
                                  (Patience){ json_get_int(question, "timeout_ms"), MESSAGE_BYTES },
                                  cancel, &response, error);
    if (!label)
        return NULL;
    *protocol = g_strdup(json_get_text(label, "protocol"));
    return json_parse(g_bytes_get_data(response, NULL), g_bytes_get_size(response), error);
}

json_t *sandbox_ask_terminals(const Folder *folder, const char *verb, const json_t *label,
                              Cancel *cancel, GError **error)
{
    g_autofree char *name = g_strconcat("terminal-", verb, NULL);
    int64_t wait_ms = json_get_int(label, "wait_ms") + json_get_int(label, "ready_seconds") * 1000;
    g_autoptr(GBytes) rest = NULL;
    json_t *answer = exchange(folder, name, parcel_new(label),
                              (Patience){ wait_ms, TERMINALS_BYTES }, cancel, &rest, error);
    if (answer) {
        g_autofree char *text =
            text_from_bytes(g_bytes_get_data(rest, NULL) ?: "", g_bytes_get_size(rest));
        json_object_set_new(answer, "text", json_string_nocheck(text));
    }
    return answer;
}

json_t *sandbox_ask_coding(const Folder *folder, const char *verb, const json_t *label,
                           Cancel *cancel, GError **error)
{
    g_autofree char *name = g_strconcat("coding-", verb, NULL);
    g_autoptr(GBytes) nothing = NULL;
    return exchange(folder, name, parcel_new(label),
                    (Patience){ json_get_int(label, "wait_ms"), MESSAGE_BYTES }, cancel, &nothing,
                    error);
}

bool sandbox_stop_server(const char *server_id, GError **error)
{
    g_autofree char *path = g_strconcat("/sandbox/servers/", server_id, NULL);
    g_autoptr(GBytes) answer = call(BACKEND_BUILT_IN, (Signed){ "DELETE", path, .body = NULL },
                                    CHECK_PATIENCE_MS, NULL, error);
    return answer != NULL;
}

char *sandbox_check(void)
{
    g_autoptr(GBytes) answer =
        call(BACKEND_BUILT_IN, (Signed){ "GET", "/sandbox/health", .body = NULL },
             CHECK_PATIENCE_MS, NULL, NULL);
    return answer ? text_from_bytes(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer))
                  : NULL;
}

json_t *sandbox_report(void)
{
    g_autoptr(GBytes) answer =
        call(BACKEND_BUILT_IN, (Signed){ "GET", "/sandbox/copy", .body = NULL }, CHECK_PATIENCE_MS,
             NULL, NULL);
    return answer ? json_parse(g_bytes_get_data(answer, NULL), g_bytes_get_size(answer), NULL)
                  : NULL;
}

bool sandbox_remove_folder(const Folder *folder, Cancel *cancel, GError **error)
{
    g_autofree char *path = g_strconcat("/sandbox/folders/", folder->id.text, NULL);
    g_autoptr(GBytes) answer =
        call(folder_backend(&folder->id), (Signed){ "DELETE", path, .body = NULL },
             REMOVAL_PATIENCE_MS, cancel, error);
    return answer != NULL;
}
