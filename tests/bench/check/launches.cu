// Makes many small launches and prints what each took. docs/figures.md has the command.
#include <chrono>
#include <cstdio>
#include <cstdlib>

__global__ void step(const int *from, int *to) { to[threadIdx.x] = from[threadIdx.x] + 1; }

int main(int, char **argv)
{
    int launches = atoi(argv[1]), *buffers, last;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMalloc(&buffers, 64 * sizeof(int));
    cudaMemset(buffers, 0, 64 * sizeof(int));
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++)
        step<<<1, 32, 0, stream>>>(buffers + i % 2 * 32, buffers + (i + 1) % 2 * 32);
    cudaMemcpy(&last, buffers + launches % 2 * 32, sizeof last, cudaMemcpyDeviceToHost);
    std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    printf("%.1f us a launch\n", taken.count() / launches);
    return last != launches;
}
