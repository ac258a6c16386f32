// Shares and times, as users type and read them.
#ifndef CKPT_TOOLS_CKPT_SUPPORT_UNITS_H
#define CKPT_TOOLS_CKPT_SUPPORT_UNITS_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace ckpt::tool {

/// Takes "30%" or "0.3". A bare number of one or more is ambiguous.
std::optional<double> parseShare(llvm::StringRef Text);
/// Takes a number and one of us, ms, s and min.
std::optional<double> parseSeconds(llvm::StringRef Text);

std::string formatShare(double Share);
std::string formatSeconds(double Seconds);

} // namespace ckpt::tool

#endif
