// Runs a kernel block by block, and receives the checks that g++'s sanitizers compile into it.
#include <csetjmp>
#include <cstdint>

struct Index { unsigned x; };
Index blockIdx, threadIdx;

struct Range { uint64_t start, size, writable; };
enum Fault { NONE, READ, WRITE, MISALIGNED, UNDEFINED };

static std::jmp_buf escape;
static const Range* ranges;
static int64_t range_count;
static uint64_t stack_top;

static void check(uint64_t address, uint64_t size, Fault fault) {
  if (address < stack_top && address >= uint64_t(__builtin_frame_address(0))) return;
  for (const Range* range = ranges; range < ranges + range_count; ++range) {
    bool inside = address >= range->start && address + size <= range->start + range->size;
    if (inside && (fault == READ || range->writable)) return;
  }
  if (address != uint64_t(&blockIdx) && address != uint64_t(&threadIdx)) std::longjmp(escape, fault);
}

#define CHECKS(size) \
  void __asan_load##size##_noabort(uint64_t address) { check(address, size, READ); } \
  void __asan_store##size##_noabort(uint64_t address) { check(address, size, WRITE); }
#define UNDEFINED(name) void __ubsan_handle_##name() { std::longjmp(escape, UNDEFINED); }

extern "C" {
CHECKS(1) CHECKS(2) CHECKS(4) CHECKS(8) CHECKS(16)
void __asan_loadN_noabort(uint64_t address, uint64_t size) { check(address, size, READ); }
void __asan_storeN_noabort(uint64_t address, uint64_t size) { check(address, size, WRITE); }
void __ubsan_handle_type_mismatch_v1() { std::longjmp(escape, MISALIGNED); }
UNDEFINED(add_overflow) UNDEFINED(sub_overflow) UNDEFINED(mul_overflow)
UNDEFINED(negate_overflow) UNDEFINED(divrem_overflow)

// `allowed` holds `count` ranges for each sample. `order` lists each thread block and its sample.
int launch(void (*kernel)(const int64_t*, const int64_t*), const int64_t* table,
           const int64_t* blocks, const int64_t* order, int64_t block_count, int64_t threads,
           const Range* allowed, int64_t count) {
  stack_top = uint64_t(__builtin_frame_address(0));
  range_count = count;
  if (int fault = setjmp(escape)) return fault;
  for (int64_t step = 0; step < block_count; ++step) {
    blockIdx.x = order[2 * step];
    ranges = allowed + count * order[2 * step + 1];
    for (int64_t thread = 0; thread < threads; ++thread) {
      threadIdx.x = step % 2 ? thread : threads - 1 - thread;
      kernel(table, blocks);
    }
  }
  return NONE;
}
}
