#include "services/chat/model/markers.h"

static const ShapeMember reaction[] = {
    { "emoji", JSON_STRING, true },
    { "to", JSON_STRING, false },
    { 0 },
};

static const ShapeMember heartbeat[] = {
    { "goal", JSON_STRING, true },
    { "status", JSON_STRING, true },
    { "next_action", JSON_STRING, true },
    { 0 },
};

static const ShapeMember plan[] = {
    { "steps", JSON_ARRAY, true },
    { "current_step", JSON_STRING, true },
    { 0 },
};

static const ShapeMember review[] = {
    { "note", JSON_STRING, true },
    { "confidence", JSON_REAL, true },
    { "needs_replan", JSON_TRUE, true },
    { 0 },
};

static const ShapeMember working_state[] = {
    { "factsUpsert", JSON_ARRAY, true },
    { "planSteps", JSON_ARRAY, true },
    { "artifactsUpsert", JSON_ARRAY, true },
    { "decisionsAppend", JSON_ARRAY, true },
    { "blockersUpsert", JSON_ARRAY, true },
    { "questionsUpsert", JSON_ARRAY, true },
    { "hypothesesUpsert", JSON_ARRAY, true },
    { "supersedeIds", JSON_ARRAY, true },
    { 0 },
};

static const ShapeMember classification[] = {
    { "taskIntent", JSON_STRING, true },
    { "isLightweightDirectChat", JSON_TRUE, true },
    { "isDeliverableTask", JSON_TRUE, true },
    { "isBroadGoal", JSON_TRUE, true },
    { "isResearchSynthesis", JSON_TRUE, true },
    { "hasHumanSignals", JSON_TRUE, true },
    { "explicitToolRequests", JSON_ARRAY, true },
    { "hasSignificantEvent", JSON_TRUE, false },
    { "workType", JSON_STRING, false },
    { "confidence", JSON_REAL, false },
    { 0 },
};

static const ShapeMember completeness[] = {
    { "isIncomplete", JSON_TRUE, true },
    { "confidence", JSON_REAL, false },
    { 0 },
};

static const ShapeMember quality[] = {
    { "quality_score", JSON_REAL, true },
    { "quality_reasoning", JSON_STRING, false },
    { 0 },
};

const Marker markers[] = {
    { MARKER_REASONING, "<think>", .closer = "</think>" },
    { MARKER_REASONING, "<thinking>", .closer = "</thinking>" },
    { MARKER_REASONING, "<thought>", .closer = "</thought>" },
    { MARKER_REASONING, "<redacted_thinking>", .closer = "</redacted_thinking>" },
    /* Some chat templates write the opening tag for the model. */
    { MARKER_LEFTOVER, .opener = "</think>" },
    /* Gemma's channel. */
    { MARKER_REASONING, "<|channel>thought", .closer = "<channel|>" },
    /* Harmony's channels (gpt-oss). */
    { MARKER_REASONING, "<|channel|>analysis<|message|>", .closer = "<|end|>" },
    { MARKER_TOKEN, .opener = "<|channel|>commentary<|message|>" },
    { MARKER_TOKEN, .opener = "<|channel|>final<|message|>" },
    { MARKER_TOKEN, .opener = "<|start|>assistant" },
    { MARKER_TOKEN, .opener = "<|end|>" },
    { MARKER_TOKEN, .opener = "<|return|>" },

    { MARKER_WORD, .opener = "NO_MESSAGE" },
    { MARKER_WORD, .opener = "HEARTBEAT_OK" },
    { MARKER_TAGGED, "[REACTION]", .shape = reaction },
    { MARKER_TAGGED, "[AGENT_HEARTBEAT_META]", .shape = heartbeat },
    { MARKER_TAGGED, "[MAIN_LOOP_PLAN]", .shape = plan },
    { MARKER_TAGGED, "[MAIN_LOOP_REVIEW]", .shape = review },
    { MARKER_BARE, "{", .shape = working_state },
    { MARKER_BARE, "{", .shape = classification },
    { MARKER_BARE, "{", .shape = completeness },
    { MARKER_BARE, "{", .shape = quality },
    { 0 },
};

static bool has_type(const json_t *value, json_type type)
{
    if (type == JSON_TRUE)
        return json_is_boolean(value);
    return type == JSON_REAL ? json_is_number(value) : json_typeof(value) == type;
}

bool marker_fits(const Marker *marker, const char *text, size_t length)
{
    json_auto_t *object = json_parse(text, length, NULL);
    size_t n_known = 0;
    bool told = false;

    for (const ShapeMember *member = marker->shape; member->name; member++) {
        const json_t *value = json_object_get(object, member->name);
        if (!value)
            continue;
        n_known++;
        if (has_type(value, member->type))
            told = told || member->telling;
        else if (!json_is_null(value))
            return false;
    }
    return told && (marker->kind == MARKER_TAGGED || n_known == json_object_size(object));
}
