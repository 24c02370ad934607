/* Fills, copies, and outputs whose length a buffer holds, on either backend. */
#pragma once

void add_step_tests(const char *backend);
