/* Messages between the command and its worker: JSON, and the blobs that it refers to. */
#pragma once

#include "model/device.h"
#include "run/observe/observe.h"

typedef enum {
    SB_MESSAGE_HELLO,
    SB_MESSAGE_SETUP,
    SB_MESSAGE_OBSERVE,
    SB_MESSAGE_OBSERVE_BARE,
    SB_MESSAGE_PROGRESS,
    SB_MESSAGE_DONE
} SbMessageKind;

typedef struct {
    int kind;
    const char *error; /* why a hello or a request failed */
    bool absent;       /* hello: there is no GPU */
    int device_count;  /* hello, from a worker that only counts */
    bool lost;         /* done: the worker can do no more */
    const char *phase; /* progress */
    uint32_t cell;
    uint64_t runs;

    const SbDevice *device;
    const SbJob *job;
    SbPreparation *preparation;
    SbVariantResult *variant;
} SbMessage;

/* Both are false when the other side has gone. What is received lives in `pool`. */
bool sb_channel_send(int socket, const SbMessage *message);
bool sb_channel_receive(int socket, SbPool *pool, SbMessage *message);
