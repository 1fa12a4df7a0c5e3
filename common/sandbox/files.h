/* files.h - How a service and `covey-inside files VERB` talk.
 *
 * The verb is a file tool's name, or "instructions". Standard input is a JSON object: the tool's
 * arguments, max_bytes and only_under?. Standard output is a line of JSON, {text, has_file, path?,
 * diff?, error?}, and then the bytes of the file, if it has one.
 */
#pragma once

#define PLANS_FOLDER "plans"

enum { FILES_MAX_MIB = 50, FILES_MAX_BYTES = FILES_MAX_MIB * 1024 * 1024 };
