#include "model/coverage.h"

const char *const sb_output_use_names[SB_OUTPUTS_COUNT] = {
    [SB_OUTPUTS_UNKNOWN] = "unknown", [SB_OUTPUTS_UNTOUCHED] = "untouched", [SB_OUTPUTS_WRITTEN] = "written"};

static int compare_lines(const void *a, const void *b)
{
    const SbSourceLine *x = a, *y = b;
    int files = strcmp(x->file, y->file);
    return files ? files : (x->line > y->line) - (x->line < y->line);
}

size_t sb_source_lines_sort(SbSourceLine *lines, size_t count)
{
    if (count == 0)
        return 0;
    qsort(lines, count, sizeof *lines, compare_lines);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_lines(&lines[kept - 1], &lines[i]) == 0)
            lines[kept - 1].ran |= lines[i].ran;
        else
            lines[kept++] = lines[i];
    return kept;
}

/* Every batch of runs brings the same lines, so those that are known must take no memory. */
void sb_coverage_add(SbPool *pool, SbVariantCoverage *coverage, const SbVariantCoverage *other)
{
    coverage->outputs = MAX(coverage->outputs, other->outputs);
    size_t known = coverage->line_count;
    for (size_t i = 0; i < other->line_count; i++) {
        const SbSourceLine *line = &other->lines[i];
        SbSourceLine *same = known ? bsearch(line, coverage->lines, known, sizeof *line, compare_lines) : NULL;
        if (same)
            same->ran |= line->ran;
        else
            *SB_APPEND(pool, coverage->lines, coverage->line_count) = (SbSourceLine){
                sb_pool_strdup(pool, line->file), line->line, line->ran, sb_pool_strdup(pool, line->source)};
    }
    if (coverage->line_count > known)
        coverage->line_count = sb_source_lines_sort(coverage->lines, coverage->line_count);
}

void sb_coverage_add_lines(SbPool *pool, SbVariantCoverage *coverage, const SbRunCoverage *run)
{
    g_autofree SbSourceLine *lines = g_new(SbSourceLine, run->line_count);
    for (size_t i = 0; i < run->line_count; i++)
        lines[i] = (SbSourceLine){.file = run->lines[i].file, .line = run->lines[i].line, .ran = run->lines[i].ran};
    sb_coverage_add(pool, coverage, &(SbVariantCoverage){.lines = lines, .line_count = run->line_count});
}

size_t sb_coverage_missed(const SbVariantCoverage *coverage)
{
    size_t missed = 0;
    for (size_t i = 0; i < coverage->line_count; i++)
        missed += !coverage->lines[i].ran;
    return missed;
}
