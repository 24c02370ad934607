/* A process that is killed cannot clean up, so a small one outlives it to do so: it ends the process groups and removes
 * the folders that it was told of. Until it is started, telling it does nothing. Threads may share it. */
#pragma once

#include <sys/types.h>

/* Forks, so call it before there are threads. A second call does nothing. */
void sb_reaper_start(void);

void sb_reaper_watch_group(pid_t group);
/* Call it before the group's number can pass to another. */
void sb_reaper_forget_group(pid_t group);
/* `folder` is absolute, and has a name that will never be used again. */
void sb_reaper_watch_folder(const char *folder);

/* With all that is in it. Follows no link. */
void sb_folder_remove(const char *folder);
