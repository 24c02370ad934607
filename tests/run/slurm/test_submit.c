/* `submit` against a real Slurm: a controller and two nodes with make-believe GPUs, in a network of their own.
 * The kernels run on the simulator. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "support/project.h"

#define SUBMIT "submit sum.yaml --backend sim --shards 2 --json r.json "

static const char *const DAEMONS[] = {"slurmctld -D", "slurmd -D -N one", "slurmd -D -N two"};

static void configure(Project *cluster)
{
    g_autofree char *here = g_get_current_dir(), *host = g_strdelimit(g_strdup(g_get_host_name()), ".", '\0');
    g_autoptr(GString) text =
        g_string_new("ClusterName=test\nSlurmctldHost=@HOST@(127.0.0.1)\nSlurmUser=root\n"
                     "AuthType=auth/none\nCredType=cred/none\nProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\n"
                     "MpiDefault=none\nMailProg=/bin/true\nSlurmdParameters=config_overrides\n"
                     "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0\n"
                     "SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nGresTypes=gpu\nReturnToService=2\n"
                     "StateSaveLocation=@HERE@/state\nSlurmdSpoolDir=@HERE@/spool-%n\n"
                     "SlurmctldPidFile=@HERE@/controller.pid\nSlurmdPidFile=@HERE@/%n.pid\n"
                     "SlurmctldLogFile=@HERE@/controller.log\nSlurmdLogFile=@HERE@/%n.log\n"
                     "NodeName=one NodeHostname=@HOST@ NodeAddr=127.0.0.1 Port=17001 CPUs=2 Gres=gpu:old:2\n"
                     "NodeName=two NodeHostname=@HOST@ NodeAddr=127.0.0.1 Port=17002 CPUs=2 Gres=gpu:new:2\n"
                     "PartitionName=all Nodes=one,two Default=YES State=UP\n");
    g_string_replace(text, "@HOST@", host, 0);
    g_string_replace(text, "@HERE@", here, 0);
    g_setenv("SLURM_CONF", scratch_write(cluster->scratch, "slurm.conf", text->str, -1), true);
    scratch_write(cluster->scratch, "gres.conf",
                  "NodeName=one Name=gpu Type=old File=/dev/null,/dev/zero\n"
                  "NodeName=two Name=gpu Type=new File=/dev/null,/dev/zero\n",
                  -1);
}

static void await_output(Project *project, const char *line, const char *wanted)
{
    for (int tries = 0; strcmp(project_spawn(project, line)->out, wanted) != 0; tries++) {
        if (tries == 300)
            g_error("`%s` prints \"%s\", not \"%s\"", line, project_spawn(project, line)->out, wanted);
        g_usleep(G_USEC_PER_SEC / 10);
    }
}

static void each_type_runs_everything_and_the_status_is_that_of_run(void)
{
    g_autoptr(Project) project = project_new();
    project_edit(project, "sum.cu", "__syncthreads();", "");
    const Command *submit = samebits(project, 1, SUBMIT "--gpu old --gpu new --sbatch=--job-name=mine --junit r.xml");
    assert_contains(submit->err, "submitting 4 tasks");
    const SbResult *result = project_result(project, "r.json");
    g_assert_cmpuint(result->kernel_count, ==, 3);
    assert_contains(project_text(project, "r.xml"), "data-race");
    assert_contains(project_spawn(project, "squeue -h -t all -n mine -o %N -S N")->out, "one\none\ntwo\ntwo\n");
    assert_contains(samebits(project, 0, SUBMIT "--gpu old --gpu new --dry-run")->out, "--array=0-1");
}

static void a_lost_task_is_reported_and_alone_done_again(void)
{
    g_autoptr(Project) project = project_new();
    GPid submit = project_start(project, "samebits " SUBMIT "--sbatch=--hold");
    await_output(project, "squeue -h -r -o %K", "0\n1\n");
    int job = (int)g_ascii_strtoll(project_spawn(project, "squeue -h -o %F")->out, NULL, 10);
    assert_status(project_spawn(project, sb_pool_printf(project->pool, "scancel %d_0", job)), 0);
    assert_status(project_spawn(project, sb_pool_printf(project->pool, "scontrol release %d_1", job)), 0);
    g_assert_cmpint(await_exit(submit), ==, 2);
    const SbResult *partial = project_result(project, "r.json");
    assert_contains(partial->problems[0], "lost task: shard 0/2");
    g_assert_cmpuint(partial->kernel_count, >, 0);

    project_edit(project, "sum.cu", "3.0f", "4.0f");
    assert_contains(samebits(project, 0, SUBMIT "--dry-run")->out, "--array=0-1 ");
    project_edit(project, "sum.cu", "4.0f", "3.0f");
    const Command *again = samebits(project, 0, SUBMIT);
    assert_contains(again->err, "resumed: 1 of the 2 tasks");
    assert_contains(again->err, "submitting 1 task,");
    g_assert_cmpuint(project_result(project, "r.json")->kernel_count, ==, 3);
}

static void an_interrupt_cancels_the_tasks(void)
{
    g_autoptr(Project) project = project_new();
    GPid submit = project_start(project, "samebits " SUBMIT "--sbatch=--hold");
    await_output(project, "squeue -h -r -o %K", "0\n1\n");
    kill(submit, SIGINT);
    g_assert_cmpint(await_exit(submit), ==, 2);
    await_output(project, "squeue -h", "");
}

static void a_refusal_is_status_2_with_slurms_reason(void)
{
    g_autoptr(Project) project = project_new();
    const Command *submit = samebits(project, 2, SUBMIT "--sbatch=--partition=absent");
    assert_contains(submit->err, "invalid partition");
    assert_contains(submit->err, "did not accept");
}

static const char *obstacle(void)
{
    static const char *const programs[] = {"slurmctld", "slurmd", "sbatch", "ip"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *path = g_find_program_in_path(programs[i]);
        if (!path)
            return "Slurm or iproute2 is not installed";
    }
    if (count_files("/sys/fs/cgroup", "") == 0)
        return "slurmd does not start without /sys/fs/cgroup";
    return geteuid() == 0 && unshare(CLONE_NEWNET) == 0 ? NULL : "a private network needs root";
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const char *reason = obstacle();
    if (reason) {
        printf("skipped: %s\n", reason);
        return EXIT_SKIPPED;
    }
    g_autoptr(Project) cluster = project_new();
    assert_status(project_spawn(cluster, "ip link set lo up"), 0);
    /* getaddrinfo finds nothing on a host whose only address is 127.0.0.1. */
    assert_status(project_spawn(cluster, "ip address add 127.0.0.2/8 dev lo"), 0);
    configure(cluster);
    GPid daemons[G_N_ELEMENTS(DAEMONS)];
    for (size_t i = 0; i < G_N_ELEMENTS(DAEMONS); i++)
        daemons[i] = project_start(cluster, DAEMONS[i]);
    await_output(cluster, "sinfo -h -o '%D %t'", "2 idle\n");

    ADD_TEST(each_type_runs_everything_and_the_status_is_that_of_run);
    ADD_TEST(a_lost_task_is_reported_and_alone_done_again);
    ADD_TEST(an_interrupt_cancels_the_tasks);
    ADD_TEST(a_refusal_is_status_2_with_slurms_reason);
    int status = g_test_run();
    for (size_t i = 0; i < G_N_ELEMENTS(DAEMONS); i++)
        kill(daemons[i], SIGTERM);
    for (size_t i = 0; i < G_N_ELEMENTS(DAEMONS); i++)
        await_exit(daemons[i]);
    return status;
}
