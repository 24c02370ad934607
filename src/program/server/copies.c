#include "program/server/copies.h"

#include <inttypes.h>

#include "program/server/conflicts.h"
#include "program/server/downloads.h"
#include "program/server/stacks.h"
#include "program/server/variants.h"
#include "sim/taint/undefined_host.h"

/* Bytes in a row; `region` is NULL for pageable memory. */
typedef struct {
    SbRegion *region;
    uint64_t offset;
    uint8_t *data;
} Place;

typedef struct {
    SbProcess *process;
    SbOperation *operation;
    GArray *touches;
    uint8_t *pageable; /* the next of its bytes */
    bool changes;
} Copy;

static void report_unallocated(SbProcess *process, const SbOperation *operation, uint64_t address)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    const char *freed = sb_memory_freed_at(&process->device->memory, address);
    SbSite site = sb_host_site(process, operation->request.stack, sb_operation_name(operation));
    const char *message = freed ? sb_pool_printf(pool, "%s goes to %s, which has been freed", site.role, freed)
                                : sb_pool_printf(pool, "%s reaches address 0x%" PRIx64 ", which lies in no allocation",
                                                 site.role, address);
    sb_program_report(process->server, sb_operation_variant(process, operation),
                      (SbFinding){SB_CAUSE_ILLEGAL_ACCESS, .sites = &site, .site_count = 1, .message = message});
    process->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
}

/* Cuts `size` to what lies in one region, since mappings may adjoin. */
static bool locate(Copy *copy, uint64_t address, uint64_t *size, Place *place)
{
    SbRegion *region = address ? sb_memory_find(&copy->process->device->memory, address) : NULL;
    if (address && (!region || address - region->address >= region->size)) {
        report_unallocated(copy->process, copy->operation, address);
        return false;
    }
    uint64_t offset = region ? address - region->address : 0;
    *place = (Place){region, offset, region ? region->data + offset : copy->pageable};
    *size = region ? MIN(*size, region->size - offset) : *size;
    return true;
}

static void add_touch(Copy *copy, Place place, uint64_t size, bool writes)
{
    if (!place.region)
        return;
    SbTouch touch = {place.region->address + place.offset, place.region->address + place.offset + size, writes,
                     .atomic = copy->operation->request.copy.is_flag};
    g_array_append_val(copy->touches, touch);
    sb_note_use(copy->process, copy->operation, place.region->address, NULL, writes);
}

static void fill(Copy *copy, Place to, uint64_t size, uint64_t done)
{
    const SbCopyRequest *request = &copy->operation->request.copy;
    uint8_t block[4096];
    for (size_t i = 0; i < MIN(size, sizeof block); i++)
        block[i] = request->pattern >> 8 * ((done + i) % request->pattern_size);
    for (uint64_t at = 0; at < size; at += sizeof block) {
        copy->changes = copy->changes || memcmp(to.data + at, block, MIN(size - at, sizeof block)) != 0;
        memcpy(to.data + at, block, MIN(size - at, sizeof block));
    }
    sb_undefined_define(copy->process->undefined, to.region, to.offset, size);
}

static void move(Copy *copy, Place to, Place from, uint64_t size)
{
    SbProcess *process = copy->process;
    copy->changes = copy->changes || memcmp(to.data, from.data, size) != 0;
    memmove(to.data, from.data, size);
    bool reaches_host = !to.region || sb_is_host_visible(sb_by_handle(process->allocations, to.region->address));
    if (from.region && reaches_host)
        sb_check_download(process, copy->operation, from.region, from.offset, size);
    if (from.region && !reaches_host)
        sb_undefined_copy(process->undefined, to.region, to.offset, from.region, from.offset, size);
    else if (to.region)
        sb_undefined_define(process->undefined, to.region, to.offset, size);
    add_touch(copy, from, size, false);
    if (!from.region || !to.region)
        copy->pageable += size;
}

static uint64_t row_address(SbBoxPlace box, uint64_t row, uint64_t height, uint64_t within)
{
    return box.address ? box.address + row / height * box.plane_pitch + row % height * box.pitch + within : 0;
}

static bool copy_row(Copy *copy, uint64_t row)
{
    const SbCopyRequest *request = &copy->operation->request.copy;
    bool fills = copy->operation->request.ask == SB_ASK_FILL;
    for (uint64_t done = 0, size; done < request->width; done += size) {
        Place to, from;
        size = request->width - done;
        if (!locate(copy, row_address(request->to, row, request->height, done), &size, &to) ||
            (!fills && !locate(copy, row_address(request->from, row, request->height, done), &size, &from)))
            return false;
        if (fills)
            fill(copy, to, size, done);
        else
            move(copy, to, from, size);
        add_touch(copy, to, size, true);
    }
    return true;
}

void sb_run_copy(SbProcess *process, SbOperation *operation)
{
    const SbCopyRequest *request = &operation->request.copy;
    uint64_t rows = request->height * request->depth, size = rows * request->width;
    g_autoptr(GBytes) payload = g_steal_pointer(&operation->bytes);
    operation->is_upload = operation->request.ask == SB_ASK_COPY && !request->from.address;
    g_assert(!operation->is_upload || (request->to.address && g_bytes_get_size(payload) == size));
    if (!request->to.address)
        operation->bytes = g_bytes_new_take(g_malloc0(size), size);
    g_autoptr(GArray) touches = g_array_new(false, false, sizeof(SbTouch));
    Copy copy = {process, operation, touches,
                 .pageable = (uint8_t *)g_bytes_get_data(operation->bytes ? operation->bytes : payload, NULL)};
    for (uint64_t row = 0; row < rows && copy_row(&copy, row); row++)
        continue;
    sb_touch(process, operation, (SbTouch *)(void *)touches->data, touches->len, copy.changes);
}

bool sb_value_has_come(SbProcess *process, SbOperation *operation)
{
    uint64_t address = operation->request.until.address, wanted = operation->request.until.value, value = 0;
    uint64_t size = operation->request.until.size;
    Place place;
    if (!locate(&(Copy){process, .operation = operation}, address, &size, &place) || !place.region)
        return true;
    memcpy(&value, place.data, size);
    unsigned unused_bits = 64 - 8 * size;
    const bool results[] = {
        [SB_UNTIL_AT_LEAST] = (int64_t)((value - wanted) << unused_bits) >= 0,
        [SB_UNTIL_EQUAL] = (value ^ wanted) << unused_bits == 0,
        [SB_UNTIL_AND] = value & wanted,
        [SB_UNTIL_NOR] = ~(value | wanted) << unused_bits,
    };
    if (!results[operation->request.until.test])
        return false;
    sb_follow_flag(process, operation, address, size);
    return true;
}
