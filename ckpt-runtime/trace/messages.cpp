#include "trace/messages.h"

#include "support/keep_errno.h"

#include <cstdarg>
#include <cstdio>
#include <unistd.h>

namespace ckpt::trace {

static void print(const char *kind, const char *pattern, va_list arguments) {
  rt::KeepErrno keepErrno;
  char text[8192];
  std::vsnprintf(text, sizeof text, pattern, arguments);
  dprintf(STDERR_FILENO, "ckpt: %s%s\n", kind, text);
}

void say(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print("", pattern, arguments);
  va_end(arguments);
}

void warn(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  print("warning: ", pattern, arguments);
  va_end(arguments);
}

void die(const char *pattern, ...) {
  std::fflush(nullptr);
  va_list arguments;
  va_start(arguments, pattern);
  print("error: ", pattern, arguments);
  va_end(arguments);
  _exit(2);
}

} // namespace ckpt::trace
