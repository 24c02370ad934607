/* Text being laid out for a terminal. Whatever goes through here is made safe first. */
#pragma once

#include "base/pool.h"
#include "report/terminal_text.h"

typedef enum { SB_INK_PLAIN, SB_INK_BOLD, SB_INK_FAINT, SB_INK_GOOD, SB_INK_NOTICE, SB_INK_BAD } SbInk;

typedef struct {
    SbPool *pool; /* for scratch text */
    GString *text;
    SbTerminalStyle style;
} SbPage;

/* Every line of the text is indented. */
void sb_page_line(SbPage *page, int indent, SbInk ink, const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Breaks prose between words. */
void sb_page_prose(SbPage *page, int indent, SbInk ink, const char *format, ...) G_GNUC_PRINTF(4, 5);
void sb_page_gap(SbPage *page);

enum { SB_MOST_COLUMNS = 19 };

typedef struct {
    const char *text; /* NULL for none */
    SbInk ink;
} SbTableEntry;

typedef struct {
    SbTableEntry entries[SB_MOST_COLUMNS];
    bool spans; /* its first entry is a line of its own */
} SbTableRow;

/* The first row is the heading. A column that is empty below it is left out. */
void sb_page_table(SbPage *page, int indent, const SbTableRow *rows, size_t count);
