// The same two kernels as kernels.cu.

kernel void vector_add(global const float *a, global const float *b, global float *sum, int n)
{
    int i = get_global_id(0);
    if (i < n)
        sum[i] = a[i] + b[i];
}

kernel void tree_reduction(global const float *values, global float *partial, int n)
{
    local float tile[256];
    int t = get_local_id(0), i = get_global_id(0);
    tile[t] = i < n ? values[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (t < stride)
            tile[t] += tile[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        partial[get_group_id(0)] = tile[0];
}
