/* This is C, because a cleanup in C++ would need the C++ library's personality
 * routine. */

#include "support/unwinding.h"

typedef void (*Cleanup)(void);

static void run(const Cleanup *cleanup) {
  if (*cleanup)
    (*cleanup)();
}

void __ckpt_call_with_cleanup(void (*body)(void *), void *argument,
                              Cleanup cleanup) {
  __attribute__((cleanup(run))) Cleanup pending = cleanup;
  body(argument);
  pending = 0;
}
