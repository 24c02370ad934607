// A loop to record: `steps STEPS FAULT SEED [FIRST_STEP]`. The fault comes at one step. The seed decides only where the
// arrays lie and what leftovers they hold, as a caching allocator might.
#include <nvtx3/nvToolsExt.h>
#include <string>

#include "common.cuh"

constexpr int COUNT = SIMULATED ? 256 : 4096, FAULTY_STEP = SIMULATED ? 2 : 37;

__global__ void forward(const float *batch, const float *weights, float *hidden, float scale)
{
    hidden[INDEX] = fmaxf(0, batch[INDEX] * weights[INDEX] * scale);
}

// Single bytes, with leftovers between them.
__global__ void mark(const float *hidden, uint8_t *marks)
{
    marks[3 * INDEX] = hidden[INDEX] > 0.25f;
}

__global__ void point(float *hidden, float **table)
{
    table[INDEX] = hidden + INDEX;
}

__constant__ bool is_flaky;

// It reads the clock at one step, as a stand-in for a rare race.
__global__ void gradient(float *const *table, const uint8_t *marks, float *slope, int step)
{
    slope[INDEX] = *table[INDEX] + marks[3 * INDEX] + 0.5f;
    if (is_flaky && step == FAULTY_STEP && INDEX < 32)
        slope[INDEX] += clock() % 4093 * 1e-3f + 1;
}

__global__ void update(const float *slope, float *weights)
{
    weights[INDEX] -= 0.01f * slope[INDEX];
}

__global__ void decay(float *weights)
{
    weights[INDEX] *= 0.999f;
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        return 9;
    int steps = atoi(argv[1]), seed = atoi(argv[3]);
    std::string fault = argv[2];
    // `rare` counts the runs in a file, and is flaky in the third.
    FILE *counter = fault == "rare" ? fopen("runs", "a") : nullptr;
    bool flaky = fault == "clock" || (counter && fputc('.', counter) && ftell(counter) == 3);
    CHECK(cudaMemcpyToSymbol(is_flaky, &flaky, sizeof flaky));

    zeros<char>(1 + seed * (SIMULATED ? 512 : 3 << 20));
    float *next = uploaded(noise((SIMULATED ? 16 : 64) * COUNT, seed)) + 128 * seed;
    auto take = [&](int floats) { return (next += floats + 128 * seed) - floats; };
    float *batch = take(COUNT), *weights = take(COUNT), *hidden = take(COUNT), *slope = take(COUNT);
    uint8_t *marks = (uint8_t *)take(COUNT);
    float **table = (float **)take(2 * COUNT);
    CHECK(cudaMemcpy(weights, noise(COUNT, 1000).data(), COUNT * sizeof(float), cudaMemcpyHostToDevice));

    for (int step = argc == 5 ? atoi(argv[4]) : 0; step < steps; step++) {
        nvtxRangePushA(("step " + std::to_string(step)).c_str());
        bool now = step == FAULTY_STEP;
        if (step < 100) {
            std::vector<float> values = noise(COUNT, 2000 + step + 500 * (now && fault == "data"));
            CHECK(cudaMemcpy(batch, values.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice));
        }
        forward<<<COUNT / BLOCK, BLOCK>>>(batch, weights, hidden, now && fault == "scalar" ? 1.001f : 1);
        mark<<<COUNT / BLOCK, BLOCK>>>(hidden, marks);
        point<<<COUNT / BLOCK, BLOCK>>>(hidden, table);
        gradient<<<COUNT / BLOCK, BLOCK>>>(table, marks, slope, step);
        if (now && fault == "kernel")
            decay<<<COUNT / BLOCK, BLOCK>>>(weights);
        update<<<COUNT / BLOCK, BLOCK>>>(slope, weights);
        if (now && fault == "crash") {
            CHECK(cudaDeviceSynchronize());
            abort();
        }
        nvtxRangePop();
    }
    show("weights", weights, COUNT);
    return 0;
}
