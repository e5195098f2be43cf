/* For the files that build events of a new kind: adding protobuf messages to an event file. */
#pragma once

#include "formats/events/board.pb-c.h"
#include "formats/events/events.h"

/* Stamps the event with the time and `step`, and adds it as a record. */
void events_add(Events *events, int64_t step, Board__Event *event);

/* Adds a summary of one value, under `tag`. */
void events_add_value(Events *events, const char *tag, int64_t step, Board__Value *value);

/* A tensor for one of TensorBoard's plugins. */
typedef struct TensorSummary {
    const char *plugin;
    const ProtobufCMessage *settings; /* the plugin's own; may be null */
    Board__Tensor__Type type;
    int64_t dims[2];
    size_t rank;
    Bytes numbers;
    const Bytes *strings;
    size_t string_count;
} TensorSummary;

void events_add_tensor(Events *events, const char *tag, int64_t step, TensorSummary summary);

Board__Shape *events_shape(MemoryPool *pool, const int64_t *dims, size_t rank);

/* A message in `pool` with nothing set: MESSAGE_NEW(pool, Board__Node, BOARD__NODE__INIT). */
#define MESSAGE_NEW(pool, Type, ...) ((Type *)pool_copy(pool, &(Type)__VA_ARGS__, sizeof(Type)))
