#include "program/check/scenes.h"

#include "support/built.h"

const char *scenes_program(void)
{
    static char *program;
    if (!program)
        program = built_program("tests/program/check/scenes",
                                "-gencode=arch=compute_90,code=compute_90 -lineinfo -g scenes.cu");
    return program;
}

const Command *check_scene(Project *project, int status, const char *options, const char *scene)
{
    return samebits(project, status, "check --backend sim --json r.json %s -- '%s' %s", options, scenes_program(),
                    scene);
}
