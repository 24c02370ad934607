// The programs beside this file as a small one, so that nvcc runs once. It is the one that it is called by the name of.
#define SIMULATED 1

#define main play_scene
#include "scenes.cu"
#undef main
#define main run_steps
#include "steps.cu"
#undef main
#include "culprits.cu"

// It ignores the error, so only samebits can tell that the call was not made.
static int call_what_is_missing()
{
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, zeros<float>(1));
    one_step();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "missing") == 0)
        return call_what_is_missing();
    if (strcmp(basename(argv[0]), "culprits") == 0)
        return culprits::play(argc, argv);
    return strcmp(basename(argv[0]), "steps") == 0 ? run_steps(argc, argv) : play_scene(argc, argv);
}
