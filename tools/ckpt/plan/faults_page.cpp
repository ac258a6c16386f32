#include "report/page.h"
#include "subcommand.h"

llvm::Expected<std::string> ckpt::tool::reportFaults(llvm::StringRef Path) {
  return makeError("'" + Path + "' is of no known kind");
}
