#include <signal.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/reaper.h"
#include "commands.h"
#include "console.h"
#include "run/worker/serve.h"

static const struct {
    const char *name;
    SbExit (*function)(char **arguments);
    const char *summary;
} commands[] = {
    {"check", sb_command_check, "find the races in a program as it is, with no GPU"},
    {"run", sb_command_run, "run experiments, and classify each variant"},
    {"trace", sb_command_trace, "find the kernels that vary in a program as it is, or record its launches"},
    {"classify", sb_command_classify, "give a verdict to the arrays that repeated runs of any code gave"},
    {"diff", sb_command_diff, "say what changed between two results, or where two records diverge"},
    {"report", sb_command_report, "merge shards, devices and nights, and write reports"},
    {"submit", sb_command_submit, "spread the work over a Slurm cluster"},
    {"init", sb_command_init, "draft an experiment from a file's kernels"},
    {"doctor", sb_command_doctor, "say what was found on this machine, and how to get the rest"},
};

static void print_help(FILE *stream)
{
    fputs("samebits tells whether CUDA kernels are bitwise-reproducible, within tolerance, or racy.\n\n"
          "Usage: samebits COMMAND [OPTION...]\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs(
        "\nExamples:\n"
        "  samebits check -- ./program\n"
        "  samebits init kernel.cu > kernel.yaml\n"
        "  samebits run kernel.yaml\n"
        "  samebits trace -- python train.py\n"
        "  samebits run --help\n\n"
        "Exit status: 0 every contract holds; 1 one is broken, or a kernel faulted; 2 some of the job was not done.\n",
        stream);
}

static SbExit dispatch(char **arguments)
{
    const char *name = arguments[0];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(name, commands[i].name) == 0) {
            g_autofree char *program = g_strconcat("samebits ", name, NULL);
            g_set_prgname(program);
            return commands[i].function(arguments);
        }
    if (strcmp(name, "--version") == 0) {
        puts("samebits " SB_VERSION);
    } else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
    } else {
        sb_complain("there is no command \"%s\"; `samebits --help` lists them", name);
        return SB_EXIT_INCOMPLETE;
    }
    return SB_EXIT_PASSED;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return SB_EXIT_INCOMPLETE;
    }
    if (argc == 3 && strcmp(argv[1], "--gpu-worker") == 0)
        return sb_worker_serve((int)g_ascii_strtoll(argv[2], NULL, 10));
    sb_reaper_start();
    sb_interrupt_install();
    /* A limit on the size of files is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    SbExit status = dispatch(argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    sb_complain("the standard output could not be written");
    return SB_EXIT_INCOMPLETE;
}
