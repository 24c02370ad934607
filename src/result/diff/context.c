#include "result/diff/context.h"

#include <inttypes.h>

#include "result/store/parts.h"

static bool diff_text(SbChanges *changes, const char *what, const char *older, const char *newer)
{
    if (g_strcmp0(older, newer) == 0)
        return false;
    sb_change(changes, SB_CHANGE_CONTEXT, "%s: %s -> %s", what, older && *older ? older : "none",
              newer && *newer ? newer : "none");
    return true;
}

static const char *options_text(SbPool *pool, const SbProvenance *build)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < build->option_count; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", build->options[i]);
    return sb_pool_strdup(pool, text->str);
}

static bool name_sources_not_in(SbChanges *changes, const SbProvenance *build, const SbProvenance *other)
{
    bool any = false;
    for (const SbSetting *source = build->sources; source < build->sources + build->source_count; source++) {
        bool found = false;
        for (size_t i = 0; i < other->source_count; i++)
            found |= strcmp(other->sources[i].value, source->value) == 0;
        if (!found)
            sb_change(changes, SB_CHANGE_CONTEXT, "source: %s", source->name);
        any |= !found;
    }
    return any;
}

bool sb_diff_sources(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer)
{
    bool changed = name_sources_not_in(changes, &newer->build, &older->build) ||
                   name_sources_not_in(changes, &older->build, &newer->build);
    changed |= diff_text(changes, "options", options_text(changes->pool, &older->build),
                         options_text(changes->pool, &newer->build));
    return changed;
}

bool sb_diff_params(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer)
{
    bool changed = false;
    for (const SbSetting *was = older->build.params; was < older->build.params + older->build.param_count; was++)
        for (const SbSetting *is = newer->build.params; is < newer->build.params + newer->build.param_count; is++)
            if (strcmp(was->name, is->name) == 0)
                changed |=
                    diff_text(changes, sb_pool_printf(changes->pool, "param %s", is->name), was->value, is->value);
    return changed;
}

void sb_diff_seed(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer)
{
    if (older->seed != newer->seed)
        sb_change(changes, SB_CHANGE_CONTEXT, "seed: %" PRIu64 " -> %" PRIu64, older->seed, newer->seed);
}

void sb_diff_tools(SbChanges *changes, const SbOrigin *older, const SbOrigin *newer)
{
    diff_text(changes, "compiler", older->build.compiler, newer->build.compiler);
    diff_text(changes, "driver", older->driver, newer->driver);
    diff_text(changes, "samebits", older->samebits, newer->samebits);
}

static bool same_input(const SbInputSummary *was, const SbInputSummary *is, bool is_output)
{
    bool poison = g_strcmp0(was->contents, "poison") == 0 || g_strcmp0(is->contents, "poison") == 0;
    bool same_size = was->type == is->type && was->count == is->count;
    /* Nothing right depends on poison, so a buffer that has or had it is no input. */
    return (poison || g_strcmp0(was->contents, is->contents) == 0) && (same_size || !is_output);
}

bool sb_diff_inputs(SbChanges *changes, const SbCellResult *older, const SbCellResult *newer)
{
    bool changed = false;
    for (const SbInputSummary *was = older->inputs; was < older->inputs + older->input_count; was++)
        for (const SbInputSummary *is = newer->inputs; is < newer->inputs + newer->input_count; is++)
            if (strcmp(was->name, is->name) == 0 &&
                !same_input(was, is, sb_output_named(sb_leading_series(newer), is->name))) {
                sb_change(changes, SB_CHANGE_CONTEXT, "input: %s", is->name);
                changed = true;
            }
    return changed;
}
