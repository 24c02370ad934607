#include "program/monitor/code/patching.h"

typedef struct {
    SbContext *context;
    SbLoadedModule *module;
} Patched;

static const struct {
    SbPatchPoint point;
    const char *callbacks[2]; /* by SbPatchSet, from 1 */
} PATCHES[] = {
    {SB_AT_GLOBAL_ACCESS, {"sb_mark_global", "sb_on_global"}},
    {SB_AT_ASYNC_COPY, {"sb_mark_async_copy", "sb_on_async_copy"}},
    {SB_AT_BULK_LOAD, {"sb_mark_bulk_load", "sb_on_bulk_load"}},
    {SB_AT_BULK_STORE, {"sb_mark_bulk_store", "sb_on_bulk_store"}},
    {SB_AT_BULK_REDUCTION, {"sb_mark_bulk_reduction", "sb_on_bulk_store"}},
    {SB_AT_SHARED_ACCESS, {NULL, "sb_on_shared"}},
    {SB_AT_REMOTE_SHARED_ACCESS, {NULL, "sb_on_remote_shared"}},
    {SB_AT_MATRIX_ACCESS, {NULL, "sb_on_matrix"}},
    {SB_AT_BARRIER, {NULL, "sb_on_barrier"}},
    {SB_AT_SYNCWARP, {NULL, "sb_on_syncwarp"}},
    {SB_AT_MBARRIER, {NULL, "sb_on_mbarrier"}},
    {SB_AT_COPY_ARRIVAL, {NULL, "sb_on_copy_arrival"}},
    {SB_AT_MBARRIER_ATTEMPT, {NULL, "sb_on_mbarrier_attempt"}},
    {SB_AT_CLUSTER_ARRIVAL, {NULL, "sb_on_cluster_arrival"}},
    {SB_AT_CLUSTER_WAIT, {NULL, "sb_on_cluster_wait"}},
};

static SB_LIST(Patched) patched;
static bool lacks_bulk_copies;

bool sb_patches_see_bulk_copies(void)
{
    return !lacks_bulk_copies;
}

static bool load_patches(SbContext *context)
{
    enum { UNTRIED, LOADED, FAILED };
    static SbMap states;
    int *state = sb_map_get(&states, &context, sizeof context, sizeof *state);
    if (*state == UNTRIED) {
        /* The driver wants a fatbin aligned. */
        void *image = sb_duplicate(sb_patches_image, sb_patches_image_end - sb_patches_image);
        *state = SB_SANITIZE(sanitizerAddPatches, image, context->handle) ? LOADED : FAILED;
    }
    return *state == LOADED;
}

static bool apply(const SbLoadedModule *loaded, SbPatchSet set)
{
    CUmodule module = loaded->handle;
    if (set == SB_PATCH_FOOTPRINT && loaded->marks_entries &&
        !SB_SANITIZE(sanitizerPatchInstructions, SB_AT_BLOCK_ENTRY, module, "sb_mark_entry"))
        return false;
    for (size_t i = 0; i < SB_LENGTH(PATCHES); i++) {
        const char *callback = PATCHES[i].callbacks[set - 1];
        int result = callback ? sb_sanitizer.sanitizerPatchInstructions(PATCHES[i].point, module, callback) : 0;
        if (result && PATCHES[i].point >= SB_AT_BULK_LOAD)
            lacks_bulk_copies = true;
        else if (!sb_sanitizer_check(result, "sanitizerPatchInstructions"))
            return false;
    }
    return SB_SANITIZE(sanitizerPatchModule, module);
}

bool sb_patch(SbContext *context, SbLoadedModule *module, SbPatchSet set)
{
    if (module->patch_set == (int)set)
        return true;
    if (module->patch_set != SB_PATCH_NOTHING && !SB_SANITIZE(sanitizerUnpatchModule, module->handle))
        return false;
    module->patch_set = SB_PATCH_NOTHING;
    if (set == SB_PATCH_NOTHING)
        return true;
    if (!load_patches(context) || !apply(module, set))
        return false;
    module->patch_set = set;
    SB_EACH (listed, &patched)
        if (listed->module == module)
            return true;
    *SB_PUSH(&patched) = (Patched){context, module};
    return true;
}

bool sb_patch_entries(SbContext *context, SbLoadedModule *module)
{
    return module->marks_entries = module->marks_entries || sb_patch(context, module, SB_PATCH_NOTHING);
}

void sb_unpatch_all(void)
{
    for (size_t i = patched.count; i-- > 0;) {
        Patched listed = patched.items[i];
        bool is_gone = listed.context->destroyed || listed.module->is_unloaded;
        /* Its code may still be running. */
        if (!is_gone && listed.context->stuck)
            continue;
        if (!is_gone)
            sb_patch(listed.context, listed.module, SB_PATCH_NOTHING);
        patched.items[i] = patched.items[--patched.count];
    }
}
