// Divides each row by its root mean square, with one block for a row. Each thread sums a stride of the row, so the size
// of the block decides how that sum is rounded. The block is a multiple of 32.

__device__ float sum_of_warp(float value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void rms_norm(const float *x, const float *weights, float *y, int columns)
{
    __shared__ float by_warp[32];
    int start = blockIdx.x * columns, lane = threadIdx.x % 32;
    float squares = 0;
    for (int column = threadIdx.x; column < columns; column += blockDim.x)
        squares += x[start + column] * x[start + column];
    squares = sum_of_warp(squares);
    if (lane == 0)
        by_warp[threadIdx.x / 32] = squares;
    __syncthreads();

    squares = sum_of_warp(lane < blockDim.x / 32 ? by_warp[lane] : 0);
    float scale = 1 / sqrtf(squares / columns + 1e-6f);
    for (int column = threadIdx.x; column < columns; column += blockDim.x)
        y[start + column] = x[start + column] * scale * weights[column];
}
