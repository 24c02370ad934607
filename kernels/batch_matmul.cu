// Y = X W for a batch of rows, as in a model's linear layer. A small batch cannot fill the GPU, so the inner dimension
// is split along the grid's z, and a second launch adds the parts in order. Every run gives the same bits, but the
// number of parts decides how a row's sum is rounded.

__global__ void multiply_parts(const float *x, const float *w, float *parts, int depth, int columns)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y, rows = gridDim.y;
    int length = (depth + gridDim.z - 1) / gridDim.z, first = blockIdx.z * length, end = min(first + length, depth);
    if (column >= columns)
        return;
    float sum = 0;
    for (int k = first; k < end; k++)
        sum += x[row * depth + k] * w[k * columns + column];
    parts[(blockIdx.z * rows + row) * columns + column] = sum;
}

__global__ void add_parts(const float *parts, float *y, int elements, int splits)
{
    int element = blockIdx.x * blockDim.x + threadIdx.x;
    if (element >= elements)
        return;
    float sum = 0;
    for (int split = 0; split < splits; split++)
        sum += parts[split * elements + element];
    y[element] = sum;
}
