// How the runtime ends a program that cannot go on.
#ifndef CKPT_RUNTIME_SUPPORT_FAILURE_H
#define CKPT_RUNTIME_SUPPORT_FAILURE_H

namespace ckpt::rt {

/// Gives the message to the failure handler, then aborts.
[[noreturn, gnu::cold, gnu::format(printf, 1, 2)]] void fail(const char *format,
                                                             ...);

/// A kind of warning, which is printed only the first time.
class Warning {
public:
  bool wasGiven() const { return __atomic_load_n(&isGiven, __ATOMIC_RELAXED); }
  /// Prints the message, and lets the program go on.
  [[gnu::cold]] void once(const char *message);

private:
  bool isGiven = false;
};

} // namespace ckpt::rt

#endif
