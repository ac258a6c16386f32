#include "support/failure.h"

#include "support/keep_errno.h"

#include <ckpt/ckpt.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

static std::atomic<ckpt_failure_handler> userHandler;

ckpt_failure_handler
ckpt_set_failure_handler(ckpt_failure_handler handler) noexcept {
  return userHandler.exchange(handler);
}

void ckpt::rt::fail(const char *format, ...) {
  char message[2048];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);

  if (ckpt_failure_handler handler = userHandler.load()) {
    handler(message);
  } else {
    std::fflush(stdout);
    std::fprintf(stderr, "ckpt: %s\n", message);
  }
  std::abort();
}

void ckpt::rt::Warning::once(const char *message) {
  if (__atomic_exchange_n(&isGiven, true, __ATOMIC_RELAXED))
    return;
  KeepErrno keepErrno;
  std::fprintf(stderr, "ckpt: warning: %s\n", message);
}
