// table[slot[i]] += value[i], as in the gradient of an embedding.

// One thread for each value. Values that share a slot are added in the order of their arrival.
__global__ void scatter_atomic(const int *slot, const float *value, float *table, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&table[slot[i]], value[i]);
}

// One thread for each slot, which takes its values in index order. Sorting by slot first would make this fast.
template <typename Sum> __device__ void gather(const int *slot, const float *value, float *table, int n, int slots)
{
    int mine = blockIdx.x * blockDim.x + threadIdx.x;
    if (mine >= slots)
        return;
    Sum sum = 0;
    for (int i = 0; i < n; i++)
        if (slot[i] == mine)
            sum += value[i];
    table[mine] = sum;
}

__global__ void gather_in_order(const int *slot, const float *value, float *table, int n, int slots)
{
    gather<float>(slot, value, table, n, slots);
}

__global__ void gather_in_double(const int *slot, const float *value, float *table, int n, int slots)
{
    gather<double>(slot, value, table, n, slots);
}
