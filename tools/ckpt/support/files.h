// Reading and writing the files that users name. Each error names the file.
#ifndef CKPT_TOOLS_CKPT_SUPPORT_FILES_H
#define CKPT_TOOLS_CKPT_SUPPORT_FILES_H

#include "llvm/Support/JSON.h"

namespace ckpt::tool {

/// Reads UTF-8 or UTF-16, with or without a byte-order mark.
llvm::Expected<llvm::json::Value> readJson(llvm::StringRef Path);

/// Whether \p Path leads to a regular file or to nothing, and not to a pipe, a
/// device or an open descriptor. "-" is standard output.
bool isReplaceable(llvm::StringRef Path);

/// Returns the stream for a summary that must stay out of the output \p Path.
llvm::raw_ostream &summaryStream(llvm::StringRef Path);

/// Writes to whatever \p Path leads to. That is replaced whole or not at all if
/// it is replaceable, and is otherwise written through.
llvm::Error
writeOutput(llvm::StringRef Path,
            llvm::function_ref<llvm::Error(llvm::raw_fd_ostream &)> Write);
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents);
llvm::Error writeJson(llvm::StringRef Path, const llvm::json::Value &Value);

} // namespace ckpt::tool

#endif
