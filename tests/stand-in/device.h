// What CUDA gives to a kernel, for a compiler of the host. card.cpp runs the threads.

#define __device__
#define __global__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
// Blocks run one at a time, and each finds what the one before has left.
#define __shared__ static

struct Index {
    unsigned x;
};
extern "C" Index blockIdx, threadIdx;
extern "C" void __syncthreads();

#define __float_as_int(x) __builtin_bit_cast(int, float(x))
#define __int_as_float(x) __builtin_bit_cast(float, int(x))

// Every NaN that a card computes has the same bits, which are not the host's.
__forceinline__ float on_card(float x) { return x == x ? x : __int_as_float(0x7fffffff); }
#define __fadd_rn(a, b) on_card((a) + (b))
#define __fsub_rn(a, b) on_card((a) - (b))
#define __fmul_rn(a, b) on_card((a) * (b))
#define __fdiv_rn(a, b) on_card((a) / (b))
#define __dadd_rn(a, b) ((a) + (b))
#define __dsub_rn(a, b) ((a) - (b))
#define __dmul_rn(a, b) ((a) * (b))
#define __ddiv_rn(a, b) ((a) / (b))

inline unsigned long long __brevll(unsigned long long bits) {
    unsigned long long reversed = 0;
    for (int at = 0; at < 64; at++) reversed = reversed << 1 | (bits >> at & 1);
    return reversed;
}

// Takes a kernel's arguments as `cuLaunchKernel` does: each through a pointer, at its parameter's own size.
template <class... Parameters>
struct Caller {
    template <int... At>
    static void call(void (*kernel)(Parameters...), void** arguments) {
        if constexpr (sizeof...(At) == sizeof...(Parameters)) {
            kernel(*static_cast<Parameters*>(arguments[At])...);
        } else {
            call<At..., sizeof...(At)>(kernel, arguments);
        }
    }
};

template <class... Parameters>
int call(void (*kernel)(Parameters...), void** arguments) {
    if (arguments) Caller<Parameters...>::template call<>(kernel, arguments);
    return sizeof...(Parameters);
}

// Without arguments, it only gives their number.
#define EXPORT(kernel) \
    extern "C" int call_##kernel(void** arguments) { return call(rung::kernel, arguments); }
