/* Prints tests/isa/toolkit.txt: for conversions that need sm_100, a digest of what the toolkit's headers compute on the
 * host. test_blackwell_convert.c makes the same digest. It needs no GPU; docs/instructions.md has the command. */
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <string>

#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

template <typename To, typename From> static To reinterpret(From from)
{
    To to;
    memcpy((void *)&to, &from, sizeof to);
    return to;
}

/* Each 16-bit pattern is the top of the first source, alone and with the lowest bit set. */
template <typename Convert> static void print(const std::string &mnemonic, Convert convert)
{
    uint64_t digest = 0;
    for (uint32_t index = 0; index < 1 << 17; index++) {
        uint32_t first = index << 16 | index >> 16, second = index * 0x9e3779b9;
        digest = (digest ^ convert(first, second)) * 0x100000001b3;
    }
    printf("%s %016" PRIx64 "\n", mnemonic.c_str(), digest);
}

static float2 floats(uint32_t high, uint32_t low)
{
    return {reinterpret<float>(low), reinterpret<float>(high)};
}

/* A pair is the tops of both sources, and a narrow one the top of the first. */
template <typename Pair> static Pair halves(uint32_t high, uint32_t low)
{
    return reinterpret<Pair>((high & 0xffff0000) | low >> 16);
}

#define PRINT_FORMAT(name, family, format)                                                                             \
    print("cvt.rn.satfinite." name ".f32",                                                                             \
          [](uint32_t a, uint32_t b) { return __nv_cvt_float2_to_##family(floats(a, b), format, cudaRoundNearest); }); \
    print("cvt.rn.satfinite." name ".f16x2", [](uint32_t a, uint32_t b) {                                              \
        return __nv_cvt_halfraw2_to_##family(halves<__half2_raw>(a, b), format, cudaRoundNearest);                     \
    });                                                                                                                \
    print("cvt.rn.satfinite." name ".bf16x2", [](uint32_t a, uint32_t b) {                                             \
        return __nv_cvt_bfloat16raw2_to_##family(halves<__nv_bfloat162_raw>(a, b), format, cudaRoundNearest);          \
    });                                                                                                                \
    print("cvt.rn.f16x2." name, [](uint32_t a, uint32_t) {                                                             \
        return reinterpret<uint32_t>(__nv_cvt_##family##_to_halfraw2(a >> 16, format));                                \
    })

int main()
{
    printf("# Printed by record/toolkit.cu, with the headers of CUDA %d.%d.\n", __CUDACC_VER_MAJOR__,
           __CUDACC_VER_MINOR__);
    PRINT_FORMAT("e2m1x2", fp4x2, __NV_E2M1);
    PRINT_FORMAT("e2m3x2", fp6x2, __NV_E2M3);
    PRINT_FORMAT("e3m2x2", fp6x2, __NV_E3M2);
    for (cudaRoundMode rounding : {cudaRoundZero, cudaRoundPosInf}) {
        for (__nv_saturation_t saturation : {__NV_NOSAT, __NV_SATFINITE}) {
            std::string stem = std::string(rounding == cudaRoundZero ? "cvt.rz" : "cvt.rp") +
                               (saturation == __NV_SATFINITE ? ".satfinite" : "");
            print(stem + ".ue8m0x2.f32", [=](uint32_t a, uint32_t b) {
                return __nv_cvt_float2_to_e8m0x2(floats(a, b), saturation, rounding);
            });
            print(stem + ".ue8m0x2.bf16x2", [=](uint32_t a, uint32_t b) {
                return __nv_cvt_bfloat162raw_to_e8m0x2(halves<__nv_bfloat162_raw>(a, b), saturation, rounding);
            });
        }
    }
    print("cvt.rn.bf16x2.ue8m0x2",
          [](uint32_t a, uint32_t) { return reinterpret<uint32_t>(__nv_cvt_e8m0x2_to_bf162raw(a >> 16)); });
}
