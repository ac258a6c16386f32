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
    std::error_code Problem =
        llvm::sys::fs::createUniqueDirectory(Prefix, Made);
    if (!Problem)
      Path = std::filesystem::absolute(Made.c_str(), Problem);
    if (Problem)
      return makeError("cannot make a temporary folder: " + Problem.message());
    return llvm::Error::success();
  }

  const std::filesystem::path &path() const { return Path; }

private:
  std::filesystem::path Path;
};

} // namespace ckpt::tool

#endif
