#include "restart/base/status.h"

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace ckpt::restart {

void outOfMemory() {
  std::fputs("ckpt: out of memory\n", stderr);
  std::abort();
}

[[gnu::format(printf, 1, 0)]] static String formatList(const char *pattern,
                                                       va_list arguments) {
  char *text;
  if (vasprintf(&text, pattern, arguments) < 0)
    outOfMemory();
  String result = text;
  std::free(text);
  return result;
}

// These are variadic in the manner of C, so that compilers check the patterns.

String format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  String text = formatList(pattern, arguments);
  va_end(arguments);
  return text;
}

Status error(int code, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  String text = formatList(pattern, arguments);
  va_end(arguments);
  return {code, std::move(text)};
}

Status systemError(const char *pattern, ...) {
  int cause = errno;
  va_list arguments;
  va_start(arguments, pattern);
  String text = formatList(pattern, arguments);
  va_end(arguments);
  return error(CKPT_ERROR_SYSTEM, "%s: %s", text.c_str(), std::strerror(cause));
}

void warn(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  String text = formatList(pattern, arguments);
  va_end(arguments);
  std::fprintf(stderr, "ckpt: warning: %s\n", text.c_str());
}

} // namespace ckpt::restart
