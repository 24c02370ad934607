#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void add(const float *x, float *y, int n) { if (INDEX < n) y[INDEX] += x[INDEX]; }
__global__ void sum(const float *x, float *total, int n) { if (INDEX < n) atomicAdd(total, x[INDEX]); }

// It leaves its block size just past the end of the queue, as scratch.
__global__ void enqueue(const float *x, float *queue, int *length, int n, float least)
{
    if (INDEX < n && x[INDEX] > least)
        queue[atomicAdd(length, 1)] = x[INDEX];
    if (INDEX == 0)
        queue[n] = blockDim.x;
}

__global__ void claim(float *queue, int *length, int written, int claimed)
{
    if (INDEX < written)
        queue[INDEX] = 0;
    if (INDEX == 0)
        *length = claimed;
}

__global__ void in_order(const float *x, float *queue, int *length, int n)
{
    for (int i = 0; i < n; i++)
        if (x[i] > 0)
            queue[(*length)++] = x[i];
}

struct Job { const float *x; long n; float *y; };
__global__ void add_held(const Job *const *jobs)
{
    const Job *job = jobs[blockIdx.x];
    if (threadIdx.x < job->n)
        job->y[threadIdx.x] += job->x[threadIdx.x];
}
