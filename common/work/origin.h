/* origin.h - What a piece of work inherits from whatever caused it. */
#pragma once

#include "common/db/rows.h"
#include "common/id.h"

/* Any id but the person may be "". */
typedef struct {
    Id person;       /* for whom it acts, and who pays */
    Id run;          /* that asked for it */
    Id parent;       /* the node that it is part of, or whose run asked */
    Id root;         /* the first run of the chain */
    Id mission;      /* whose caps also cover it, and with which it pauses and ends */
    Id conversation; /* where its requests for approval also go */
    Id identity;     /* the person's, there */
    Id project;
    bool shared; /* others will see what it says, so it may draw on nothing private */
    int depth;   /* how many agents' runs led to it */
} Origin;

/* For what a run asks for, named by what ("a worker"); with a run_id of "", the person asks. It
 * refuses a chain that is too long as chain.h does, so call it outside a transaction. */
bool origin_find(Db *db, const char *person_id, const char *run_id, const char *what,
                 Origin *origin, GError **error);

/* Inside a transaction: sends Markdown to its conversation, if it has one. Work can outlast its
 * person's right to that, and then nothing goes. run_id, which may be NULL, is what it is about. */
bool origin_tell(Db *db, const Origin *origin, const char *text, const char *run_id,
                 GError **error);

/* The ten columns that nodes has for it, and their values for DB_ARGS(). */
#define ORIGIN_COLUMNS                                                                             \
    "owner_id, origin_run_id, parent_id, root_id, mission_id, conversation_id, identity_id,"       \
    " project_id, shared, depth"
#define ORIGIN_VALUES(origin)                                                                      \
    (origin)->person.text, id_or_null(&(origin)->run), id_or_null(&(origin)->parent),              \
        id_or_null(&(origin)->root), id_or_null(&(origin)->mission),                               \
        id_or_null(&(origin)->conversation), id_or_null(&(origin)->identity),                      \
        id_or_null(&(origin)->project), DB_BOOL((origin)->shared), DB_INT((origin)->depth)

/* From a row with those columns. */
Origin origin_from_row(const PGresult *rows, int row);
