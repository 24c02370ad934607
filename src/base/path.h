/* What a path names. The caller frees what these return. */
#pragma once

/* Without "." and "..", and with no more links followed than that takes. */
char *sb_file_absolute(const char *path);

/* Where writing to `path` lands, after all links, even one to a file that does not exist yet. */
char *sb_file_target(const char *path);

/* Text that changes when the file does: its size and the time of its last change. Empty if there is no such file. */
char *sb_file_stamp(const char *path);
