#include "services/sandbox/operations.h"

#include "common/copy.h"
#include "common/log.h"
#include "common/sandbox/parcel.h"
#include "common/sandbox/question.h"
#include "common/settings.h"
#include "services/sandbox/bundles.h"
#include "services/sandbox/caller.h"
#include "services/sandbox/coding/errands.h"
#include "services/sandbox/command/process.h"
#include "services/sandbox/folders.h"
#include "services/sandbox/jobs.h"
#include "services/sandbox/questions.h"

enum { MAX_ARGUMENTS = 1000, MAX_WAIT_MS = 10 * 60 * 1000 };

#define DIGEST_FIELD "digest", FIELD_TEXT, .about = "Names a bundle."

static const Shape digest_shape = { .fields = FIELDS({ DIGEST_FIELD }) };

static const Shape mount_shape = {
    .fields = FIELDS({ DIGEST_FIELD }, { "path", FIELD_LINE, .about = "Where it is to be." }),
};

static const Shape remote_shape = {
    .fields = FIELDS({ "url", FIELD_LINE, .about = "A git repository." },
                     { "authorization", FIELD_LINE, .optional = true },
                     { "pushes", FIELD_BOOLEAN, .optional = true }),
};

static const Shape command_shape = {
    .fields = FIELDS(
        { "argv", FIELD_TEXT, .list = true, .max_items = MAX_ARGUMENTS },
        { "timeout_ms", FIELD_INTEGER, .optional = true, .max = G_MAXINT },
        { "max_output", FIELD_INTEGER, .optional = true, .max = SANDBOX_MAX_OUTPUT_BYTES },
        { "person", FIELD_ID, .optional = true }, { "network", FIELD_BOOLEAN, .optional = true },
        { "origin", FIELD_TEXT, .optional = true },
        { "remote", FIELD_RECORD, .shape = &remote_shape, .optional = true },
        { "mounts", FIELD_RECORD, .shape = &mount_shape, .optional = true, .list = true,
          .max_items = SANDBOX_MAX_MOUNTS },
        { "read_only", FIELD_BOOLEAN, .optional = true },
        { "sees_history", FIELD_BOOLEAN, .optional = true },
        { "needs_folder", FIELD_BOOLEAN, .optional = true },
        { "tree_use", FIELD_INTEGER, .optional = true, .max = TREE_BESIDE },
        { "merge_errors", FIELD_BOOLEAN, .optional = true },
        { "may_ask", FIELD_BOOLEAN, .optional = true }),
};

static const Shape answer_shape = {
    .fields = FIELDS({ "answer_to", FIELD_ID, .about = "What came with the question." }),
};

static const Shape origin_shape = { .fields = FIELDS(
                                        { "origin", FIELD_ID, .about = "A chat or a run." }) };

static const Shape reading_shape = {
    .fields = FIELDS({ "job", FIELD_ID, .about = "What starting it gave." },
                     { "offset", FIELD_INTEGER, .max = G_MAXINT },
                     { "max_bytes", FIELD_INTEGER, .max = SANDBOX_MAX_OUTPUT_BYTES },
                     { "wait_ms", FIELD_INTEGER, .max = MAX_WAIT_MS },
                     { "stop", FIELD_BOOLEAN, .optional = true }),
};

/* The caller frees the list, whose items are the label's. */
static const char **list_arguments(const json_t *label)
{
    const json_t *list = json_object_get(label, "argv");
    const char **argv = g_new0(const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        argv[i] = json_string_value(json_array_get(list, i));
    return argv;
}

static SandboxCommand read_command(const Caller *caller, const char **argv, int max_seconds)
{
    int64_t timeout_ms = json_get_int(caller->label, "timeout_ms");
    int64_t max_ms = (int64_t)max_seconds * 1000;
    size_t max_output = (size_t)json_get_int(caller->label, "max_output");
    const char *person = json_get_text(caller->label, "person");
    const json_t *remote = json_object_get(caller->label, "remote");
    return (SandboxCommand){
        .folder = caller->folder,
        .person = id_from(person ? person : ""),
        .argv = argv,
        .mounts = caller->mounts,
        .n_mounts = caller->n_mounts,
        .remote = { json_get_text(remote, "url"), json_get_text(remote, "authorization"),
                    json_get_bool(remote, "pushes") },
        .input = caller->payload,
        .timeout_ms = timeout_ms > 0 ? MIN(timeout_ms, max_ms) : max_ms,
        .max_output = max_output > 0 ? max_output : (size_t)settings.sandbox_output_kb * 1024,
        .network = json_get_bool(caller->label, "network"),
        .read_only = json_get_bool(caller->label, "read_only"),
        .sees_history = json_get_bool(caller->label, "sees_history"),
        .needs_folder = json_get_bool(caller->label, "needs_folder"),
        .tree_use = (TreeUse)json_get_int(caller->label, "tree_use"),
        .merge_errors = json_get_bool(caller->label, "merge_errors"),
    };
}

static void answer_progress(Caller *caller, const SandboxProgress *progress)
{
    const SandboxResult *result = &progress->result;
    json_auto_t *label =
        json_pack("{s:i, s:s?, s:I, s:b, s:I}", "exit_code", result->exit_code, "limit_hit",
                  result->limit_hit, "output_bytes", (json_int_t)result->output->len, "running",
                  progress->running, "total_bytes", (json_int_t)progress->total_bytes);
    GString *parcel = parcel_new(label);
    g_string_append_len(parcel, result->output->str, (gssize)result->output->len);
    g_string_append_len(parcel, result->errors->str, (gssize)result->errors->len);
    caller_answer(caller, parcel);
}

static Job *admit(const Caller *caller, const SandboxCommand *command, JobKind kind, GError **error)
{
    Job *job = job_admit(&caller->folder, &command->person, kind, caller->fd, error);
    if (job)
        job_set_origin(job, json_get_text(caller->label, "origin") ?: "");
    return job;
}

static void log_end(const Job *job)
{
    const SandboxResult *result = &job->outcome.result;
    log_event(
        G_LOG_LEVEL_INFO, "command",
        json_pack("{s:i, s:s*}", "exit_code", result->exit_code, "limit_hit", result->limit_hit));
}

static bool tell_caller(json_t *line, void *caller)
{
    caller_tell(caller, parcel_new(line));
    return true;
}

static bool run(Caller *caller, GError **error)
{
    g_autofree const char **argv = list_arguments(caller->label);
    SandboxCommand command = read_command(caller, argv, settings.sandbox_seconds);
    command.may_ask = json_get_bool(caller->label, "may_ask");
    JobKind kind = g_strcmp0(argv[0], SANDBOX_INSIDE) == 0 ? JOB_FILES : JOB_FOREGROUND;
    g_autoptr(Job) job = admit(caller, &command, kind, error);
    g_autoptr(Process) process = job ? process_start(&command, error) : NULL;
    if (!process)
        return false;

    Questions *questions = NULL;
    if (command.may_ask &&
        !(questions = questions_open(process_listener(process), true, tell_caller, caller, error)))
        return false;
    process_follow(process, &job->outcome, job->stop_fd, caller->fd);
    g_clear_pointer(&questions, questions_close);
    log_end(job);
    answer_progress(caller, &(SandboxProgress){ .result = job->outcome.result });
    return true;
}

static bool start(Caller *caller, GError **error)
{
    g_autofree const char **argv = list_arguments(caller->label);
    SandboxCommand command = read_command(caller, argv, settings.sandbox_background_seconds);
    command.merge_errors = true;
    g_autoptr(Job) job = admit(caller, &command, JOB_BACKGROUND, error);
    g_autoptr(Process) process = job ? process_start(&command, error) : NULL;
    if (!process)
        return false;

    json_auto_t *label = json_pack("{s:s}", "job", job->id.text);
    caller_answer(caller, parcel_new(label));
    process_follow(process, &job->outcome, job->stop_fd, -1);
    log_end(job);
    return true;
}

static bool read_job(Caller *caller, GError **error)
{
    const SandboxReading reading = {
        .folder = caller->folder,
        .job = id_from(json_get_text(caller->label, "job")),
        .offset = (size_t)json_get_int(caller->label, "offset"),
        .max_bytes = (size_t)json_get_int(caller->label, "max_bytes"),
        .wait_ms = json_get_int(caller->label, "wait_ms"),
        .stop = json_get_bool(caller->label, "stop"),
    };
    SandboxProgress progress = { 0 };
    if (!jobs_read(&reading, caller->fd, &progress, error))
        return false;
    answer_progress(caller, &progress);
    sandbox_result_clear(&progress.result);
    return true;
}

static bool stop_from(Caller *caller, GError **error G_GNUC_UNUSED)
{
    const char *origin = json_get_text(caller->label, "origin");
    jobs_stop_from(&caller->folder, origin);
    errands_abandon(&caller->folder, origin);
    caller_answer(caller, parcel_new(caller->label));
    return true;
}

static bool pass_answer(Caller *caller, GError **error G_GNUC_UNUSED)
{
    questions_answer(json_get_text(caller->label, "answer_to"), caller->payload);
    caller_answer(caller, parcel_new(caller->label));
    return true;
}

static bool keep_bundle(Caller *caller, GError **error)
{
    const Id *store = &caller->folder.store;
    if (g_bytes_get_size(caller->payload) > 0 && !bundles_add(store, caller->payload, error))
        return false;
    g_autofree char *path = bundles_find(store, json_get_text(caller->label, "digest"), error);
    if (path)
        caller_answer(caller, parcel_new(caller->label));
    return path != NULL;
}

/* With a tree, only that. */
static bool remove_folder(Caller *caller, GError **error)
{
    g_autoptr(Job) job = job_admit(&caller->folder, NULL, JOB_REMOVAL, caller->fd, error);
    if (!job || !folder_remove(&caller->folder, error))
        return false;
    caller_answer(caller, caller->label ? parcel_new(caller->label) : g_string_new(NULL));
    return true;
}

static bool remove_worktree(Caller *caller, GError **error)
{
    return *caller->folder.tree.text ? remove_folder(caller, error)
                                     : fail(error, APP_ERROR_INVALID, "tree is required.");
}

static json_t *handle_run(Request *request, GError **error)
{
    return caller_serve(request, &command_shape, run, error);
}

static json_t *handle_start(Request *request, GError **error)
{
    return caller_serve(request, &command_shape, start, error);
}

static json_t *handle_read(Request *request, GError **error)
{
    return caller_serve(request, &reading_shape, read_job, error);
}

static json_t *handle_stop(Request *request, GError **error)
{
    return caller_serve(request, &origin_shape, stop_from, error);
}

static json_t *handle_answer(Request *request, GError **error)
{
    return caller_serve(request, &answer_shape, pass_answer, error);
}

static json_t *handle_bundle(Request *request, GError **error)
{
    return caller_serve(request, &digest_shape, keep_bundle, error);
}

static json_t *handle_removal(Request *request, GError **error)
{
    return caller_serve(request, NULL, remove_folder, error);
}

static json_t *handle_tree_removal(Request *request, GError **error)
{
    return caller_serve(request, &empty_shape, remove_worktree, error);
}

static json_t *show_health(Request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GError) problem = NULL;
    Id store;
    const char *text =
        caller_find_store(request, &store, &problem) && process_check(&store, &problem)
            ? ""
            : problem->message;
    request_answer(request, 200, "text/plain", text, strlen(text));
    return json_null();
}

static json_t *make_store(Request *request, GError **error)
{
    return folder_make_store(request_param(request, "HTTP_COVEY_STORE"), error) ? json_null()
                                                                                : NULL;
}

static json_t *show_copy(Request *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return copy_report();
}

const Operation sandbox_operations[] = {
    { "POST", "/sandbox/folders/{id}/run", "commands run", ACCESS_SIGNED, handle_run,
      "Run a command to its end", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/start", "commands start", ACCESS_SIGNED, handle_start,
      "Start a command in the background", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/read", "commands read", ACCESS_SIGNED, handle_read,
      "Read or stop a background command", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/stop", "commands stop", ACCESS_SIGNED, handle_stop,
      "Stop the background commands of a chat or a run", .upload = true,
      .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/answer", "commands answer", ACCESS_SIGNED, handle_answer,
      "Answer a command's question", .upload = true, .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/bundle", "bundles keep", ACCESS_SIGNED, handle_bundle,
      "Keep a bundle for commands to mount, or say whether it is kept", .upload = true,
      .media_type = PARCEL_TYPE },
    { "POST", "/sandbox/folders/{id}/remove-tree", "trees delete", ACCESS_SIGNED,
      handle_tree_removal, "End a worktree's commands and delete its files", .upload = true,
      .media_type = PARCEL_TYPE },
    { "DELETE", "/sandbox/folders/{id}", "folders delete", ACCESS_SIGNED, handle_removal,
      "End a folder's commands and delete its files", .media_type = PARCEL_TYPE },
    { "PUT", "/sandbox/store", "stores make", ACCESS_SIGNED, make_store,
      .summary = "Make the request's store, if it is missing" },
    { "GET", "/sandbox/health", "health show", ACCESS_SIGNED, show_health,
      "Say why commands cannot run, if they cannot", .media_type = "text/plain" },
    { "GET", "/sandbox/copy", "copies show", ACCESS_SIGNED, show_copy,
      "Tell of this process, and what it has counted", .output = &any_shape },
    { 0 },
};
