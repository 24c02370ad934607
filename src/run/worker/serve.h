/* The worker process's side. */
#pragma once

/* Opens the GPU, then answers requests on the socket that is its standard input, until that closes.
 * Returns the process's exit status. */
int sb_worker_serve(int ordinal);
