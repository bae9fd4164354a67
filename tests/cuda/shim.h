// Lets g++ build CUDA C. Every access to memory is checked against the sample's own buffers.
#define __device__
#define __global__
#define __constant__ constexpr
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)

struct Index { unsigned x; };
extern Index blockIdx, threadIdx;

// The one line of PTX in the prelude.
#define asm(...) product = (unsigned long long)a * b

#define fmaf __builtin_fmaf
#define fma __builtin_fma
#define sqrtf __builtin_sqrtf
#define sqrt __builtin_sqrt
#define floorf __builtin_floorf
#define floor __builtin_floor

inline void* __cvta_global_to_generic(unsigned long address) { return (void*)address; }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }

// A GPU saturates where x86 gives the lowest integer, so a kernel that relies on either shows.
// What it makes of NaN depends on the types, so here that gives a value that nobody would expect.
#define TRUNCATE(name, Whole, low, high) \
  inline Whole __double2##name##_rz(double x) { \
    return x != x ? 0x5A5A5A5A : x <= double(low) ? low : x >= double(high) ? high : (Whole)x; \
  } \
  inline Whole __float2##name##_rz(float x) { return __double2##name##_rz(x); }
TRUNCATE(int, int, -__INT_MAX__ - 1, __INT_MAX__)
TRUNCATE(uint, unsigned, 0u, ~0u)
TRUNCATE(ll, long long, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
TRUNCATE(ull, unsigned long long, 0ull, ~0ull)

// Threads run one after the other.
template <class T> inline void atomicAdd(T* place, T value) { *place += value; }
