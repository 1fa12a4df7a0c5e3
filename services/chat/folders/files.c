/* files.c - Operations on a folder's files. None is a tool: agents have their own, under their
 * policies and their chat's mode. */
#include "services/chat/folders/visit.h"
#include "services/chat/operations.h"

#define ANY_BYTES "application/octet-stream"
#define PATH_TYPE FIELD_TEXT, .min = 1, .max = 1000
#define PATH_FIELD "path", PATH_TYPE, .about = "From the top of the folder."
#define TOP_FIELD(name, text) name, PATH_TYPE, .fallback = "\".\"", .about = text
#define BYTES_FIELD "bytes", FIELD_INTEGER, .about = "A file's size."
#define VERSION_FIELD                                                                              \
    "version", FIELD_TEXT, .nullable = true,                                                       \
                           .about = "What the next save must name; null if it cannot be edited."

static const Shape path_shape = { .fields = FIELDS({ PATH_FIELD }) };

static const Shape list_query = {
    .fields = FIELDS(
        { TOP_FIELD("path", "A folder within it.") },
        { "limit", FIELD_INTEGER, .fallback = "200", .min = 1, .max = 200,
          .about = "The most items to return." },
        { "cursor", FIELD_TEXT, .optional = true, .max = 100, .about = "The last page's `next`." }),
};

static const Shape entry_shape = {
    .name = "FileEntry",
    .columns = "name kind bytes",
    .fields =
        FIELDS({ "name", FIELD_TEXT, .about = "Within its folder." },
               { "kind", FIELD_TEXT, .choices = "file folder link other", .about = "What it is." },
               { BYTES_FIELD }),
};

static const Shape text_shape = {
    .name = "FileText",
    .fields = FIELDS({ PATH_FIELD }, { BYTES_FIELD }, { VERSION_FIELD },
                     { "problem", FIELD_TEXT, .nullable = true, .choices = "not_text too_large",
                       .about = "Why it cannot be edited: it is not UTF-8, or is over 2 MiB." },
                     { "text", FIELD_TEXT, .nullable = true,
                       .about = "Without the byte order mark and CRLF that a save puts back." }),
};

static const Shape save_input = {
    .fields = FIELDS({ PATH_FIELD }, { "text", FIELD_TEXT, .about = "All that it is to hold." },
                     { "version", FIELD_TEXT, .optional = true, .max = 100,
                       .about = "The one that you read. Without it, the file must be new." }),
};

static const Shape saved_shape = {
    .name = "SavedFile",
    .fields = FIELDS({ PATH_FIELD }, { BYTES_FIELD }, { VERSION_FIELD }),
};

static const Shape upload_query = {
    .fields = FIELDS(
        { "name", FIELD_LINE, .max = 255, .about = "The file's name." },
        { TOP_FIELD("into", "The folder to put it in, which is made if need be.") },
        { "replace", FIELD_BOOLEAN, .fallback = "false", .about = "Replace a file of that name." }),
};

static const Shape search_query = {
    .fields = FIELDS(
        { "q", FIELD_TEXT, .min = 1, .max = 2000, .about = "What to find within a line." },
        { "regex", FIELD_BOOLEAN, .fallback = "false", .about = "Take it in ripgrep's syntax." },
        { "match_case", FIELD_BOOLEAN, .fallback = "false", .about = "Tell A from a." },
        { TOP_FIELD("path", "Where to look.") },
        { "glob", FIELD_TEXT, .optional = true, .max = 1000,
          .about = "Only these files, such as *.py" }),
};

static const Shape hit_shape = {
    .name = "FileHit",
    .columns = "path line text",
    .fields = FIELDS({ PATH_FIELD }, { "line", FIELD_INTEGER, .about = "From 1." },
                     { "text", FIELD_TEXT, .about = "The start of that line." }),
};

static const Shape hits_shape = {
    .fields = FIELDS(
        { "items", FIELD_RECORD, .shape = &hit_shape, .list = true, .about = "By path." },
        { "more", FIELD_BOOLEAN, .about = "True if it stopped early, at about 1,000 lines." }),
};

static json_t *ask(Request *request, const char *verb, GError **error)
{
    return visit_for_data(request, (FileCall){ .folder.id = request->id, .verb = verb }, error);
}

static json_t *list_files(Request *request, GError **error)
{
    return ask(request, "browse", error);
}

static json_t *read_file(Request *request, GError **error)
{
    return ask(request, "open", error);
}

static json_t *save_file(Request *request, GError **error)
{
    return ask(request, "save", error);
}

static json_t *upload_file(Request *request, GError **error)
{
    return ask(request, "upload", error);
}

static json_t *search_files(Request *request, GError **error)
{
    return ask(request, "search", error);
}

static json_t *make_folder(Request *request, GError **error)
{
    return ask(request, "make_folder", error);
}

static json_t *move_file(Request *request, GError **error)
{
    return ask(request, "move", error);
}

static json_t *delete_file(Request *request, GError **error)
{
    return ask(request, "delete", error);
}

static json_t *download_file(Request *request, GError **error)
{
    g_auto(FileReply) reply = { 0 };
    if (!visit(request, (FileCall){ .folder.id = request->id, .verb = "download" }, &reply, error))
        return NULL;

    g_autofree char *name = g_path_get_basename(request_text(request, "path"));
    request_name_file(request, name, false);
    request_answer(request, 200, ANY_BYTES, g_bytes_get_data(reply.file, NULL),
                   g_bytes_get_size(reply.file));
    return json_null();
}

const Operation file_operations[] = {
    { "GET", "/api/folders/{id}/files", "files list", ACCESS_VIEWER, list_files,
      "List files; the id is a project's, or a chat's folder_id", .query = &list_query,
      .output = &entry_shape, .list = true },
    { "GET", "/api/folders/{id}/file", "files read", ACCESS_VIEWER, read_file,
      "Read a text file, with the version that saving it needs", .query = &path_shape,
      .output = &text_shape },
    { "POST", "/api/folders/{id}/file", "files save", ACCESS_MEMBER, save_file,
      "Save a text file, unless someone has changed it meanwhile", .body = &save_input,
      .output = &saved_shape },
    { "GET", "/api/folders/{id}/search", "files search", ACCESS_VIEWER, search_files,
      "Find the lines that hold some text", .query = &search_query, .output = &hits_shape },
    { "POST", "/api/folders/{id}/upload", "files upload", ACCESS_MEMBER, upload_file,
      "Upload a file of up to 50 MiB", .query = &upload_query, .upload = true,
      .output = &saved_shape, .status = 201 },
    { "GET", "/api/folders/{id}/download", "files download", ACCESS_VIEWER, download_file,
      "Download a file of up to 50 MiB", .query = &path_shape, .media_type = ANY_BYTES },
    { "POST", "/api/folders/{id}/mkdir", "files mkdir", ACCESS_MEMBER, make_folder, "Make a folder",
      .body = &path_shape },
    { "POST", "/api/folders/{id}/move", "files move", ACCESS_MEMBER, move_file,
      "Rename or move a file or folder",
      .body = SHAPE({ PATH_FIELD },
                    { "to", PATH_TYPE, .about = "Its new path, which must be free." }) },
    { "POST", "/api/folders/{id}/remove", "files remove", ACCESS_MEMBER, delete_file,
      "Delete a file, or a folder with all that it holds", .body = &path_shape },
    { 0 },
};
