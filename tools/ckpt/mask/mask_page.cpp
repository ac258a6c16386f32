#include "report/page.h"
#include "subcommand.h"

bool ckpt::tool::isMask(llvm::StringRef) { return false; }

llvm::Expected<std::string> ckpt::tool::reportMask(llvm::StringRef Path) {
  return makeError("'" + Path + "' is of no known kind");
}
