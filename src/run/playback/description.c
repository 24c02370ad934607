#include "run/playback/description.h"

#include <inttypes.h>
#include <math.h>

#include "experiment/spec/fields.h"
#include "experiment/spec/files.h"

enum { LARGEST_DESCRIPTION = 1 << 24, MOST_CELLS = 4096, FEWEST_RUNS = 2 };
/* Up to here a double holds every integer, and no size in bytes overflows. */
static const uint64_t LARGEST_COUNT = UINT64_C(1) << 53;

static bool read_number(const SbReader *reader, const SbNode *node, const char *what, double *value)
{
    if (!sb_expect(reader, node, SB_NODE_SCALAR, what))
        return false;
    char *end;
    *value = g_ascii_strtod(node->text, &end);
    return (end != node->text && !*end && isfinite(*value)) ||
           sb_fail(reader->error, node->at, "%s is '%s'; give a finite number", what, node->text);
}

static bool field_amount(const SbReader *reader, const SbNode *map, const char *key, double *value)
{
    const SbNode *node = sb_node_get(map, key);
    return !node || (read_number(reader, node, key, value) &&
                     (*value >= 0 || sb_fail(reader->error, node->at, "%s is %s, which is negative", key, node->text)));
}

static bool field_count(const SbReader *reader, const SbNode *map, const char *key, uint64_t least, uint64_t *count)
{
    const SbNode *node = sb_node_get(map, key);
    double value = 0;
    if (node && !read_number(reader, node, key, &value))
        return false;
    if (value != floor(value) || value < (double)least || value > (double)LARGEST_COUNT)
        return sb_fail(reader->error, (node ? node : map)->at, "%s is %s; give a whole number from %" PRIu64 " to 2^53",
                       key, node ? node->text : "missing", least);
    *count = (uint64_t)value;
    return true;
}

/* Sets the tolerance that every floating-point output gets. */
static bool read_tolerance(const SbReader *reader, const SbNode *map, SbBuffer *model)
{
    model->has_tolerance = map;
    if (map && map->count == 0)
        return sb_fail(reader->error, map->at, "a tolerance gives atol, rtol or ulp: {atol: 1e-6, rtol: 1e-4}");
    return !map || (sb_expect_keys(reader, map, "a tolerance", (const char *[]){"atol", "rtol", "ulp", NULL}) &&
                    field_amount(reader, map, "atol", &model->tolerance.atol) &&
                    field_amount(reader, map, "rtol", &model->tolerance.rtol) &&
                    field_count(reader, map, "ulp", 0, &model->tolerance.ulp));
}

static bool read_output(const SbReader *reader, SbEntry entry, SbBuffer *buffer)
{
    buffer->name = entry.key->text;
    buffer->at = entry.key->at;
    if (!sb_expect_keys(reader, entry.value, "an output", (const char *[]){"type", "count", NULL}))
        return false;
    const SbNode *type = sb_node_get(entry.value, "type");
    if (!type)
        return sb_fail(reader->error, buffer->at, "%s has no type", buffer->name);
    if (!sb_read_type(reader, type, &buffer->type) || !field_count(reader, entry.value, "count", 1, &buffer->count))
        return false;
    buffer->output_count = buffer->count;
    buffer->has_tolerance &= sb_type_is_float(buffer->type);
    return true;
}

static bool read_outputs(const SbReader *reader, const SbNode *root, SbCell *cell)
{
    const SbNode *outputs = sb_node_get(root, "outputs");
    SbBuffer model = {0};
    if (!read_tolerance(reader, sb_node_get(root, "tolerance"), &model) ||
        (outputs && !sb_expect(reader, outputs, SB_NODE_MAP, "outputs")))
        return false;
    for (size_t i = 0; outputs && i < outputs->count; i++) {
        SbBuffer *buffer = SB_APPEND(reader->pool, cell->buffers, cell->buffer_count);
        *buffer = model;
        if (!read_output(reader, outputs->entries[i], buffer))
            return false;
    }
    return cell->buffer_count > 0 || sb_fail(reader->error, root->at, "there is no output, so nothing can be compared");
}

static const double *read_swept_values(const SbReader *reader, SbEntry entry)
{
    size_t count = sb_item_count(entry.value);
    double *values = SB_NEW(reader->pool, double, count);
    for (size_t i = 0; i < count; i++) {
        const SbNode *item = sb_item(entry.value, i);
        if (!read_number(reader, item, sb_pool_printf(reader->pool, "a value of %s", entry.key->text), &values[i]))
            return NULL;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (values[earlier] == values[i]) {
                sb_error_set(reader->error, item->at, "the sweep has %s=%s twice", entry.key->text, item->text);
                return NULL;
            }
    }
    return values;
}

/* Replaces each cell with one for each value of the param. */
static bool add_param(const SbReader *reader, SbEntry entry, SbJob *job)
{
    size_t count = sb_item_count(entry.value);
    if (count == 0)
        return sb_fail(reader->error, entry.key->at, "the sweep gives %s no value", entry.key->text);
    if (count * job->cell_count > MOST_CELLS || job->cells[0].sweep.count == SB_MOST_SWEPT)
        return sb_fail(reader->error, entry.key->at, "a sweep may have %d params and %d combinations of their values",
                       SB_MOST_SWEPT, MOST_CELLS);
    const double *values = read_swept_values(reader, entry);
    if (!values)
        return false;
    SbCell *cells = SB_NEW(reader->pool, SbCell, count * job->cell_count);
    for (size_t i = 0; i < count * job->cell_count; i++) {
        const SbCell *parent = &job->cells[i / count];
        cells[i] = *parent;
        cells[i].sweep =
            (SbSweep){SB_NEW(reader->pool, SbSweptValue, parent->sweep.count + 1), parent->sweep.count + 1};
        for (size_t j = 0; j < parent->sweep.count; j++)
            cells[i].sweep.items[j] = parent->sweep.items[j];
        cells[i].sweep.items[parent->sweep.count] = (SbSweptValue){entry.key->text, values[i % count]};
    }
    job->cells = cells;
    job->cell_count *= count;
    return true;
}

static bool read_sweep(const SbReader *reader, const SbNode *map, SbJob *job)
{
    bool ok = !map || sb_expect(reader, map, SB_NODE_MAP, "sweep");
    for (size_t i = 0; ok && map && i < map->count; i++)
        ok = add_param(reader, map->entries[i], job);
    return ok;
}

bool sb_description_read(SbPool *pool, const char *path, SbDescription *description, GError **error)
{
    static const char *const keys[] = {"name", "variant", "device", "runs", "outputs", "tolerance", "sweep", NULL};
    g_autoptr(GBytes) text = sb_file_read(path, SB_NOWHERE, LARGEST_DESCRIPTION, error);
    const SbNode *root = text ? sb_node_parse(pool, path, text, error) : NULL;
    if (!root)
        return false;
    *description = (SbDescription){
        .job = {.experiment = "arrays", .variant = "default", .cells = SB_NEW(pool, SbCell, 1), .cell_count = 1},
        .device = "an unnamed device",
    };
    SbJob *job = &description->job;
    job->cells[0].arch = "";
    const SbReader reader = {.pool = pool, .error = error};
    return sb_expect_keys(&reader, root, "a description", keys) &&
           sb_field_text(&reader, root, "name", &job->experiment) &&
           sb_field_text(&reader, root, "variant", &job->variant) &&
           sb_field_text(&reader, root, "device", &description->device) &&
           field_count(&reader, root, "runs", FEWEST_RUNS, &job->runs) && read_outputs(&reader, root, job->cells) &&
           read_sweep(&reader, sb_node_get(root, "sweep"), job);
}
