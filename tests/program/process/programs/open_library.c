/* Opens the library that the first argument names. With a second, that is a shared runtime; else it is square.cu. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) {
        puts(dlerror());
        return 1;
    }
    int (*run)(void) = dlsym(library, "main");
    if (argc == 2)
        return run();
    int (*count_devices)(int *) = dlsym(library, "cudaGetDeviceCount");
    int count = 0, status = count_devices(&count);
    printf("status %d, %s\n", status, count > 0 ? "a device" : "no device");
    return 0;
}
