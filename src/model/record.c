#include "model/record.h"

const char *const sb_verdict_names[SB_VERDICT_COUNT] = {
    [SB_VERDICT_ERROR] = "error",
    [SB_VERDICT_RACY] = "racy",
    [SB_VERDICT_MISMATCH] = "mismatch",
    [SB_VERDICT_WITHIN_TOLERANCE] = "within-tolerance",
    [SB_VERDICT_BITWISE] = "bitwise-reproducible",
};

const char *const sb_check_names[SB_CHECK_COUNT] = {
    [SB_CHECK_OFF] = "off",
    [SB_CHECK_DONE] = "done",
    [SB_CHECK_REDUCED] = "reduced",
    [SB_CHECK_UNSUPPORTED] = "unsupported",
};

SbFinding *sb_record_add(SbPool *pool, SbRecord *record, const SbFinding *finding)
{
    return sb_findings_add(pool, finding->note ? &record->notes : &record->findings, finding);
}

const char *sb_block_text(SbPool *pool, SbDim block)
{
    if (block.z > 1)
        return sb_pool_printf(pool, "%ux%ux%u", block.x, block.y, block.z);
    return block.y > 1 ? sb_pool_printf(pool, "%ux%u", block.x, block.y) : sb_pool_printf(pool, "%u", block.x);
}

const SbSeries *sb_leading_series(const SbCellRecord *cell)
{
    return cell->plain.runs > 0 ? &cell->plain : &cell->disturbed;
}

void sb_record_absorb(SbPool *pool, SbRecord *record, const SbRecord *other)
{
    for (size_t i = 0; i < other->findings.count; i++)
        sb_record_add(pool, record, &other->findings.items[i]);
    for (size_t i = 0; i < other->notes.count; i++)
        sb_record_add(pool, record, &other->notes.items[i]);
}

const SbNight *sb_first_change(const SbRecord *record)
{
    for (size_t i = 0; i < record->night_count; i++)
        if (record->history[i].changed)
            return &record->history[i];
    return NULL;
}
