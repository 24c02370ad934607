static void show_ints(const char *what, const int *values, int count)
{
    printf("%s:", what);
    for (int i = 0; i < count; i++)
        printf(" %d", values[i]);
    printf("\n");
}

static void boxes(int *counting)
{
    int back[24];
    cudaPitchedPtr box;
    cudaExtent extent = {4 * sizeof(int), 3, 2};
    OK(cudaMalloc3D(&box, extent));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = {counting, 16, 16, 3}, in.dstPtr = box, in.extent = extent, in.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&in));
    OK(cudaMemset3D(box, 0, {8, 2, 2}));
    out.srcPtr = box, out.dstPtr = {back, 16, 16, 3}, out.extent = extent, out.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&out));
    show_ints("a box with a corner cleared", back, 24);

    cudaArray_t array;
    cudaChannelFormatDesc channels = cudaCreateChannelDesc<int>();
    OK(cudaMalloc3DArray(&array, &channels, {4, 3, 2}));
    in.dstPtr = {}, in.dstArray = array, in.extent = {4, 3, 2};
    OK(cudaMemcpy3DAsync(&in));
    out.srcPtr = {}, out.srcArray = array, out.srcPos = {1, 1, 1}, out.dstPtr = {back, 8, 8, 2}, out.extent = {2, 2, 1};
    OK(cudaMemcpy3D(&out));
    show_ints("part of an array", back, 4);
    out.srcPtr = box;
    SHOW("two sources", cudaMemcpy3D(&out));
    OK(cudaFreeArray(array));

    OK(cudaMallocArray(&array, &channels, 4, 6));
    OK(cudaMemcpy2DToArray(array, 0, 0, counting, 16, 16, 6, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DFromArray(back, 8, array, 8, 4, 8, 2, cudaMemcpyDeviceToHost));
    show_ints("part of a flat array", back, 4);
    OK(cudaMemcpyFromArray(back, array, 12, 0, 40, cudaMemcpyDeviceToHost));
    show_ints("across its rows", back, 10);
}

static void copies()
{
    int counting[24], back[8], *first = new_zeros(8), *second = new_zeros(8), *rows;
    for (int i = 0; i < 24; i++)
        counting[i] = i;
    OK(cudaMemcpy(first, counting, 32, cudaMemcpyHostToDevice));
    add<<<1, 8>>>(first, 10);
    OK(cudaMemcpy(second, first + 4, 16, cudaMemcpyDefault));
    OK(cudaMemcpyPeer(second + 4, 0, first, 0, 8));
    OK(cudaMemset(second + 7, 0xff, 4));
    OK(cudaMemcpy(back, second, 32, cudaMemcpyDeviceToHost));
    show_ints("there and back", back, 8);
    OK(cudaMemcpy(back, counting, 8, cudaMemcpyHostToHost));
    show_ints("within the host", back, 3);
    SHOW("no bytes", cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW("no direction", cudaMemcpy(first, counting, 4, (cudaMemcpyKind)7));

    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 12, 2));
    OK(cudaMemcpy2D(rows, pitch, counting + 1, 16, 12, 2, cudaMemcpyHostToDevice));
    OK(cudaMemset2DAsync(rows + 1, pitch, 0, 4, 2));
    OK(cudaMemcpy2D(back, 12, rows, pitch, 12, 2, cudaMemcpyDeviceToHost));
    show_ints("rows with a column cleared", back, 6);
    SHOW("rows wider than their pitch", cudaMemcpy2D(back, 8, rows, pitch, 12, 2, cudaMemcpyDeviceToHost));
    boxes(counting);

#if CUDART_VERSION >= 13000
    cudaStream_t stream;
    void *to[] = {second, second + 1};
    const void *from[] = {first + 7, first + 6};
    size_t sizes[] = {4, 4}, first_use = 0;
    cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
    OK(cudaStreamCreate(&stream));
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first_use, 1, stream));
    EXPECT(read_int(second) == 17 && read_int(second + 1) == 16);
#endif
}
