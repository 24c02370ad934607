// Looks tokens up in a table. A token of -1 is padding.
#include <cassert>

// The bug: it does not expect padding.
__global__ void look_up(const int *tokens, const float *table, float *found, int n, int vocabulary)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    assert(tokens[i] >= 0 && tokens[i] < vocabulary);
    found[i] = table[tokens[i]];
}

__global__ void look_up_padded(const int *tokens, const float *table, float *found, int n, int vocabulary)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    assert(tokens[i] >= -1 && tokens[i] < vocabulary);
    found[i] = tokens[i] < 0 ? 0 : table[tokens[i]];
}
