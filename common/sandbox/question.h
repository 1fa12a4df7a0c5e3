/* question.h - How a command asks whoever ran it a question.
 *
 * It connects to an abstract socket, which exists only in its own network and only if its caller
 * takes questions. It sends one packet, a JSON object, and gets one back: the caller's answer, or
 * {error}. The connection is its only proof of who it is, so it holds no credential.
 */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

enum {
    QUESTION_MAX_KIB = 192, /* an answer too; a packet must fit the kernel's default buffer */
    QUESTION_MAX_BYTES = QUESTION_MAX_KIB * 1024,
    MAX_QUESTIONS = 1000,   /* from one command */
    QUESTIONS_MAX_MIB = 16, /* those together */
    QUESTIONS_MAX_BYTES = QUESTIONS_MAX_MIB * 1024 * 1024,
};

static const struct sockaddr_un question_address = { AF_UNIX, "\0covey-questions" };
