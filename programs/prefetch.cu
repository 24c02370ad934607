// Sums batches while the next one is uploaded on a second stream, into one of two buffers. As written it is flaky: the
// upload of batch n + 2 can overwrite a buffer that the kernel for batch n still reads. `prefetch repaired` waits.
//
//     nvcc -lineinfo -g programs/prefetch.cu -o prefetch
//     samebits check -- ./prefetch
#include <cstdio>
#include <cstring>

constexpr int BATCHES = 6, SIZE = 1 << 14, BLOCK = 256;

__global__ void accumulate(const int *batch, int *totals)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    totals[i] += batch[i];
}

int main(int argc, char **argv)
{
    bool repaired = argc > 1 && strcmp(argv[1], "repaired") == 0;
    int *batches, *buffers[2], *totals;
    cudaStream_t upload, compute;
    cudaEvent_t uploaded, used[2];
    cudaStreamCreate(&upload);
    cudaStreamCreate(&compute);
    cudaEventCreate(&uploaded);
    cudaMallocHost(&batches, BATCHES * SIZE * sizeof(int));
    cudaMallocManaged(&totals, SIZE * sizeof(int));
    for (int slot = 0; slot < 2; slot++) {
        cudaMalloc(&buffers[slot], SIZE * sizeof(int));
        cudaEventCreate(&used[slot]);
    }
    for (int i = 0; i < BATCHES * SIZE; i++)
        batches[i] = i / SIZE;
    memset(totals, 0, SIZE * sizeof(int));

    for (int n = 0; n < BATCHES; n++) {
        if (repaired)
            cudaStreamWaitEvent(upload, used[n % 2]);
        cudaMemcpyAsync(buffers[n % 2], batches + n * SIZE, SIZE * sizeof(int), cudaMemcpyHostToDevice, upload);
        cudaEventRecord(uploaded, upload);
        cudaStreamWaitEvent(compute, uploaded);
        accumulate<<<SIZE / BLOCK, BLOCK, 0, compute>>>(buffers[n % 2], totals);
        cudaEventRecord(used[n % 2], compute);
    }
    cudaError_t status = cudaDeviceSynchronize();
    printf("%s: totals[0] is %d\n", cudaGetErrorName(status), totals[0]);
    return status != cudaSuccess;
}
