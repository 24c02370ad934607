__global__ void sample(cudaTextureObject_t image, cudaTextureObject_t bytes, int *out)
{
    out[0] = tex2D<float>(image, 1.0f, 1.5f);
    out[1] = tex2D<float>(image, -3.0f, 0.5f);
    out[2] = tex1Dfetch<float>(bytes, 1) * 100;
}

__global__ void paint(cudaSurfaceObject_t surface)
{
    surf2Dwrite(50.0f, surface, 4, 1);
}

static void textures()
{
    const float pixels[] = {10, 20, 30, 40};
    const unsigned char levels[] = {0, 255};
    cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>(),
                          three = cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
    cudaArray_t array;
    cudaExtent extent;
    SHOW("three channels", cudaMallocArray(&array, &three, 2, 2));
    OK(cudaMallocArray(&array, &channels, 2, 2, cudaArraySurfaceLoadStore));
    OK(cudaArrayGetInfo(&three, &extent, nullptr, array));
    printf("%d %d bits of kind %d, %zu x %zu x %zu\n", three.x, three.y, three.f, extent.width, extent.height,
           extent.depth);
    OK(cudaMemcpy2DToArray(array, 0, 0, pixels, 8, 8, 2, cudaMemcpyHostToDevice));

    cudaResourceDesc resource = {cudaResourceTypeArray}, linear = {cudaResourceTypeLinear};
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear}, normalized = {};
    cudaTextureObject_t image, bytes;
    cudaSurfaceObject_t surface;
    resource.res.array.array = array;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    OK(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
    linear.res.linear = {new_zeros(1), cudaCreateChannelDesc<unsigned char>(), 4};
    normalized.readMode = cudaReadModeNormalizedFloat;
    OK(cudaMemcpy(linear.res.linear.devPtr, levels, 2, cudaMemcpyHostToDevice));
    OK(cudaCreateTextureObject(&bytes, &linear, &normalized, nullptr));

    int *out = new_zeros(3);
    paint<<<1, 1>>>(surface);
    sample<<<1, 1>>>(image, bytes, out);
    printf("interpolated %d, clamped %d, normalized %d\n", read_int(out), read_int(out + 1), read_int(out + 2));

    OK(cudaGetTextureObjectResourceDesc(&resource, bytes));
    OK(cudaGetTextureObjectTextureDesc(&sampling, bytes));
    printf("resource %d of %zu bytes and %d bits, read mode %d\n", resource.resType, resource.res.linear.sizeInBytes,
           resource.res.linear.desc.x, sampling.readMode);
    OK(cudaDestroyTextureObject(image));
    OK(cudaDestroyTextureObject(bytes));
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(array));
}
