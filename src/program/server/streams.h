/* Streams and events, and the host's waits for them. */
#pragma once

#include "program/server/state.h"

void sb_serve_create_stream(SbServedCall *call);
void sb_serve_destroy_stream(SbServedCall *call);
void sb_serve_record_event(SbServedCall *call);
void sb_serve_destroy_event(SbServedCall *call);
void sb_serve_stream_wait(SbServedCall *call);
void sb_serve_wait(SbServedCall *call);

/* Whether every other operation so far happens before this one, or has been waited for. */
bool sb_follows_all_work(const SbProcess *process, const SbOperation *operation);

/* For their tables. */
void sb_program_stream_free(void *data);
void sb_program_event_free(void *event);
