// Where an object comes from, in words for the user.
#ifndef CKPT_RUNTIME_TRACE_ORIGIN_H
#define CKPT_RUNTIME_TRACE_ORIGIN_H

#include "trace/code.h"

namespace ckpt::trace {

struct Origin {
  enum Kind { Global, Local, Block };
  Kind kind;
  /// What a variable is called, or the call that allocated a block. It is null
  /// if that is not known.
  const char *text = nullptr;
  /// The call that led to a block's, which tells the users of a wrapper apart.
  const char *caller = nullptr;
};

/// A global, a local or a heap block.
struct Object : Range {
  Origin origin;
  /// No two objects share this, even if one takes the other's address.
  uint64_t serial;
};

/// The calls in the program's own source that this thread is inside. Only those
/// that may allocate are noted, and only the innermost are remembered.
class CallSites {
public:
  uint32_t depth() const { return count; }
  /// Makes \p site the call at \p depth. Null says that there is none.
  void set(uint32_t depth, const char *site) {
    sites[depth % Capacity] = site;
    count = depth + (site != nullptr);
  }
  Origin originOfBlock() const { return {Origin::Block, above(1), above(2)}; }

private:
  const char *above(uint32_t levels) const {
    return count < levels ? nullptr : sites[(count - levels) % Capacity];
  }

  static constexpr uint32_t Capacity = 16;
  const char *sites[Capacity];
  uint32_t count;
};
inline __thread CallSites callSites;

} // namespace ckpt::trace

#endif
