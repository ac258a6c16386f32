// The mechanism of the plain and ckpt workers, which need no set-up. The ckpt
// runtime reports the size of its log through CKPT_STATS.
#include "mechanism.h"

const bool mechanism_covers_scratch = true;

void mechanism_attach(int *array, size_t bytes) {
  (void)array;
  (void)bytes;
}

long mechanism_peak_log_bytes(void) { return -1; }
