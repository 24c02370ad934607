/* Turns a session's variants into jobs that are ready to run. */
#pragma once

#include "run/session/session.h"

/* Plans and compiles everything, so that every mistake is reported before anything runs. Opens the machine.
 * Returns the tasks that can go ahead; the caller owns the array. NULL if an output would replace an input.
 * `first_device` names the device of the session that was prepared first; NULL for that one. */
GArray *sb_session_prepare(SbSession *session, const char *first_device);
