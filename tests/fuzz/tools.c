/* What other programs write: a build's commands, a compiler's debug information, a sanitizer's log, and arrays. */
#include "experiment/compile/layout.h"
#include "experiment/spec/compile_commands.h"
#include "fuzz/targets.h"
#include "run/playback/playback.h"
#include "run/sanitize/log.h"

bool fuzz_commands(GBytes *input)
{
    static const char text[] = "#include \"k.cuh\"\n__global__ void k() {}\n";
    g_autoptr(GBytes) code = g_bytes_new_static(text, strlen(text));
    g_autofree char *source = fuzz_file("k.cu", code), *header = fuzz_file("k.cuh", code),
                    *path = fuzz_file("compile_commands.json", input);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbCommandChoice choice;
    sb_compile_commands_find(pool, header, &choice);
    return sb_compile_commands_flags(pool, &(SbCommandChoice){.file.path = path}, source, &error) ||
           fuzz_refused(error);
}

static void check_layout(const SbLayout *layout, int depth)
{
    for (size_t i = 0; depth > 0 && i < layout->member_count; i++) {
        const SbMember *member = &layout->members[i];
        g_assert_cmpuint((uint64_t)member->offset + (member->bit_count ? 1 : member->layout->size), <=, layout->size);
        check_layout(member->layout, depth - 1);
    }
}

/* The seed's kernel takes one struct. */
bool fuzz_layout(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbKernel kernel = {.entry = "k", .params = &(SbParam){.size = 40}, .param_count = 1};
    const SbLayout **layouts = sb_kernel_layouts(pool, &(SbCode){input, .is_ptx = true}, &kernel);
    if (layouts && layouts[0])
        check_layout(layouts[0], 3);
    return layouts && layouts[0];
}

bool fuzz_sanitizer(GBytes *input)
{
    g_autoptr(SbPool) pool = sb_pool_new();
    SbVariantResult variant = {0};
    SbSanitizerReading reading =
        sb_sanitizer_read(pool, g_bytes_get_data(input, NULL), "racecheck", &(SbCell){.code = &(SbCode){0}}, &variant);
    return reading.check == SB_CHECK_DONE;
}

/* The description comes first, and after a line `...` the stream. */
bool fuzz_classify(GBytes *input)
{
    static const char separator[] = "\n...\n";
    size_t size;
    char *text = (char *)g_bytes_get_data(input, &size), *end = strstr(text, separator);
    if (!end)
        return false;
    g_autoptr(GBytes) yaml = g_bytes_new_from_bytes(input, 0, end - text);
    g_autofree char *path = fuzz_file("runs.yaml", yaml);
    g_autoptr(SbPool) pool = sb_pool_new();
    g_autoptr(GError) error = NULL;
    SbDescription description;
    if (!sb_description_read(pool, path, &description, &error))
        return fuzz_refused(error);
    char *arrays = end + strlen(separator);
    FILE *stream = fmemopen(arrays, text + size + 1 - arrays, "r");
    bool is_read = sb_playback(pool, &description, stream, &(SbVariantResult){0}, &error);
    fclose(stream);
    return is_read || fuzz_refused(error);
}
