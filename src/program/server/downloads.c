#include "program/server/downloads.h"

#include <inttypes.h>

#include "program/server/stacks.h"
#include "program/server/variants.h"
#include "sim/taint/undefined_host.h"
#include "sim/taint/undefined_report.h"

typedef struct {
    SbProcess *process;
    const SbOperation *operation;
    GHashTable *seen; /* reads */
} Download;

static SbProgramVariant *reader_of(const SbProcess *process, const SbFirstRead *read)
{
    for (size_t i = 0;; i++) {
        const SbProgramKernel *kernel = process->kernels->pdata[i];
        if (kernel->decoded == read->kernel)
            return kernel->variant;
    }
}

/* A buffer with padding, or one that is filled only in part, is often downloaded whole. */
static SbFinding describe_unwritten(SbPool *pool, SbSite *site, const SbRegion *region, uint64_t offset)
{
    return (SbFinding){
        SB_CAUSE_UNWRITTEN_OUTPUT,
        .note = true,
        .sites = site,
        .site_count = 1,
        .message = sb_pool_printf(
            pool, "a copy to the host takes bytes that nothing has written, from byte %" PRIu64 " of %s on", offset,
            region->name),
        .why = "that is a bug if the host uses them, which is not checked",
    };
}

static void report(const SbFirstRead *read, const SbRegion *region, uint64_t offset, void *context)
{
    const Download *download = context;
    SbProcess *process = download->process;
    const SbOperation *operation = download->operation;
    if (!g_hash_table_add(download->seen, (void *)read) ||
        (!read && (operation->kernel || !sb_operation_counts(process, operation))))
        return;
    g_autoptr(SbPool) pool = sb_pool_new();
    SbSite copy = sb_host_site(process, operation->request.stack, "copy to the host");
    if (!read)
        return sb_program_report(process->server, sb_operation_variant(process, operation),
                                 describe_unwritten(pool, &copy, region, offset));
    const char *what = sb_pool_printf(pool, "the host, as byte %" PRIu64 " of %s", offset, region->name);
    sb_program_report(process->server, reader_of(process, read),
                      sb_describe_undefined(pool, read, operation->kernel ? NULL : &copy, what));
}

void sb_check_download(SbProcess *process, const SbOperation *operation, SbRegion *region, uint64_t offset,
                       uint64_t size)
{
    if (process->server->settings.only_runs)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    sb_undefined_each(process->undefined, region, offset, size, report, &(Download){process, operation, seen});
}
