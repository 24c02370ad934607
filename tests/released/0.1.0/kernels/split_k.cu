// C = A B, where C is small and square and the inner dimension is long. To fill the GPU, that dimension is split
// along the grid's y, and the parts must then be added.

template <typename Sum> __device__ Sum dot_part(const float *a, const float *b, int element, int size, int depth)
{
    int row = element / size, column = element % size, length = (depth + gridDim.y - 1) / gridDim.y;
    int first = blockIdx.y * length, end = min(first + length, depth);
    Sum sum = 0;
    for (int k = first; k < end; k++)
        sum += (Sum)a[row * depth + k] * b[k * size + column];
    return sum;
}

// The parts are added in the order in which they finish.
__global__ void product_atomic(const float *a, const float *b, float *c, int size, int depth)
{
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    if (element < size * size)
        atomicAdd(&c[element], dot_part<float>(a, b, element, size, depth));
}

// The parts go to a workspace, and a second launch adds them in order.
__global__ void product_parts(const float *a, const float *b, float *parts, int size, int depth)
{
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    if (element < size * size)
        parts[blockIdx.y * size * size + element] = dot_part<float>(a, b, element, size, depth);
}

__global__ void add_parts(const float *parts, float *c, int elements, int splits)
{
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    if (element >= elements)
        return;
    float sum = 0;
    for (int split = 0; split < splits; split++)
        sum += parts[split * elements + element];
    c[element] = sum;
}

__global__ void product_in_double(const float *a, const float *b, float *c, int size, int depth)
{
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    if (element < size * size)
        c[element] = dot_part<double>(a, b, element, size, depth);
}
