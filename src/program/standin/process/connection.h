/* The calling thread's connection to the simulated devices. */
#pragma once

#include <stddef.h>

#include "model/device_protocol.h"

/* Connects if need be. NULL if there is no device: the process was not started by samebits, or has been forked from one
 * that had connected. */
const SbDeviceFacts *sb_standin_facts(void);

/* One request and its reply. The caller sets `request`, and whatever else applies. */
typedef struct {
    SbDeviceRequest request;
    const void *payload;
    int file; /* a descriptor to send along; 0 for none */
    SbDeviceReply reply;
    void *answer;       /* where the reply's payload goes; if NULL, it is allocated, and the caller frees it */
    size_t answer_size; /* of the room at `answer` */
} SbExchange;

/* Returns the reply's status, or CUDA_ERROR_UNKNOWN if the device is gone. It writes what kernels have printed to
 * stdout, and updates the watched pages. The payload and the answer must not lie in pinned or managed memory. */
int sb_standin_ask(SbExchange *exchange);
/* Makes SB_ASK_VERDICT. The caller frees the answer; NULL if there is none. */
char *sb_standin_ask_verdict(const char *question);
/* The latest that a reply has brought; 0 for none. */
int sb_standin_sticky_error(void);

/* Reports a call, or a use of one, that the stand-in lacks. Returns CUDA_ERROR_NOT_SUPPORTED. */
int sb_standin_unsupported(const char *what);

/* Whether a signal has interrupted the calling thread within an exchange, so that it cannot start another. */
bool sb_standin_is_asking(void);
