// Names a function for a message.
#ifndef CKPT_RUNTIME_SUPPORT_SYMBOL_NAME_H
#define CKPT_RUNTIME_SUPPORT_SYMBOL_NAME_H

namespace ckpt::rt {

struct SymbolName {
  /// Takes \p name if it is not null, and else looks up \p address.
  SymbolName(const char *name, const void *address);

  char text[1024];
};

} // namespace ckpt::rt

#endif
