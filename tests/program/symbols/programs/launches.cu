// test_symbols.c names these lines. No launch is a function's last statement, which could become a tail call.
volatile int after;

static __global__ void local() {}
template <class T> __global__ void generic(T) {}
extern "C" __global__ void unmangled() {}

namespace ns {
__global__ void plain(int) {}

void __attribute__((noinline)) plain()
{
    plain<<<1, 1>>>(0);
    after = 1;
}

namespace {
template <class T> struct Launcher {
    static inline __attribute__((always_inline)) void go(T value)
    {
        generic<<<1, 1>>>(value);
    }
};
}
}

int main()
{
    local<<<1, 1>>>();
    unmangled<<<1, 1>>>();
    ns::plain();
    ns::Launcher<float>::go(1);
    auto lambda = [] { local<<<1, 1>>>(); };
    lambda();
    int *memory;
    cudaMalloc(&memory, 4);
}
