// A temporary folder, which is removed with all that is in it.
#ifndef CKPT_TOOLS_CKPT_SUPPORT_SCRATCH_H
#define CKPT_TOOLS_CKPT_SUPPORT_SCRATCH_H

#include "subcommand.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace ckpt::tool {

class ScratchFolder {
public:
  ScratchFolder() = default;
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    if (std::error_code Ignored; !Path.empty())
      std::filesystem::remove_all(Path, Ignored);
  }

  llvm::Error create(llvm::StringRef Prefix) {
    llvm::SmallString<128> Made;
    if (std::error_code Problem =
            llvm::sys::fs::createUniqueDirectory(Prefix, Made))
      return makeError("cannot make a temporary folder: " + Problem.message());
    llvm::sys::fs::make_absolute(Made);
    Path = Made.c_str();
    return llvm::Error::success();
  }

  const std::filesystem::path &path() const { return Path; }

private:
  std::filesystem::path Path;
};

} // namespace ckpt::tool

#endif
