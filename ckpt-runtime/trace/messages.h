// The tracer's lines on standard error. They leave `errno` and stdio alone.
#ifndef CKPT_RUNTIME_TRACE_MESSAGES_H
#define CKPT_RUNTIME_TRACE_MESSAGES_H

namespace ckpt::trace {

[[gnu::format(printf, 1, 2)]] void say(const char *pattern, ...);
[[gnu::format(printf, 1, 2)]] void warn(const char *pattern, ...);
/// Ends the process with status 2.
[[noreturn, gnu::format(printf, 1, 2)]] void die(const char *pattern, ...);

} // namespace ckpt::trace

#endif
