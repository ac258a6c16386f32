// GCC's transactional memory. The compiler and libitm do the work; this file
// only measures the log.
#include "mechanism.h"

#include <malloc.h>

const bool mechanism_covers_scratch = true;

static size_t heap_at_start;

static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void mechanism_attach(int *array, size_t bytes) {
  (void)array;
  (void)bytes;
  heap_at_start = heap_in_use();
}

// libitm keeps its logs on the heap and never shrinks them, and nothing else
// calls malloc during a sort.
long mechanism_peak_log_bytes(void) {
  return (long)(heap_in_use() - heap_at_start);
}
