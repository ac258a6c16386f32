// The pages of `ckpt report`: Mustache templates, filled from JSON.
#ifndef CKPT_TOOLS_CKPT_REPORT_PAGE_H
#define CKPT_TOOLS_CKPT_REPORT_PAGE_H

#include "llvm/Support/JSON.h"

namespace ckpt::tool {

/// A whole page, whose body is the template \p Name of this folder's `pages/`.
/// All text in \p Values is escaped. Its "title" is the page's.
llvm::Expected<std::string> renderPage(llvm::StringRef Name,
                                       const llvm::json::Value &Values);

/// The page of a campaign's results.
llvm::Expected<std::string> reportFaults(llvm::StringRef Path);

bool isMask(llvm::StringRef Path);
llvm::Expected<std::string> reportMask(llvm::StringRef Path,
                                       llvm::ArrayRef<std::string> Shapes);

} // namespace ckpt::tool

#endif
