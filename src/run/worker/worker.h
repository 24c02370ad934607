/* Runs jobs on a GPU from a child process, which is replaced whenever a kernel has ruined its context. The child dies
 * with this process, however that ends. Use a worker from the thread that started it, and let that thread outlive it.
 */
#pragma once

#include "model/device.h"
#include "run/observe/observe.h"

typedef struct SbWorker SbWorker;

/* `argv` runs sb_worker_serve, and is copied. `absent` is as for sb_gpu_open. */
SbWorker *sb_worker_start(const char *const *argv, bool *absent, GError **error);
void sb_worker_stop(SbWorker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SbWorker, sb_worker_stop)

enum { SB_WORKER_COUNT_ONLY = -1 };

/* Asks a worker whose ordinal is SB_WORKER_COUNT_ONLY, since even that call of the driver can hang. 0 if it fails. */
int sb_worker_count_devices(const char *const *argv);

/* Lasts as long as `worker`. */
const SbDevice *sb_worker_device(const SbWorker *worker);

/* As sb_observe_setup and sb_observe. Of `runner`, only the progress callback is used. */
bool sb_worker_setup(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                     SbPreparation *preparation, GError **error);
bool sb_worker_observe(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                       SbVariantResult *variant, GError **error);
/* As sb_observe_bare. The child then ends in good order, so that a tool that watches it can finish. */
bool sb_worker_observe_bare(SbWorker *worker, SbPool *pool, const SbRunner *runner, const SbJob *job,
                            SbVariantResult *variant, GError **error);
