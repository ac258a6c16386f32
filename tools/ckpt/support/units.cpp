#include "support/units.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace ckpt::tool {

static std::optional<double> parseNumber(StringRef Text, double Scale) {
  double Number = 0;
  if (Text.trim().getAsDouble(Number) || Number < 0 || !std::isfinite(Number))
    return std::nullopt;
  return Number * Scale;
}

std::optional<double> parseShare(StringRef Text) {
  if (Text.consume_back("%"))
    return parseNumber(Text, 0.01);
  std::optional<double> Share = parseNumber(Text, 1);
  return Share < 1 ? Share : std::nullopt;
}

std::optional<double> parseSeconds(StringRef Text) {
  constexpr std::pair<StringLiteral, double> Units[] = {
      {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}};
  for (auto [Unit, Scale] : Units)
    if (Text.consume_back(Unit))
      return parseNumber(Text, Scale);
  return std::nullopt;
}

std::string formatShare(double Share) {
  if (Share > 0 && Share < 5e-5)
    return "<0.01%";
  return Share > 0 && Share < 0.01 ? formatv("{0:f2}%", 100 * Share).str()
                                   : formatv("{0:f1}%", 100 * Share).str();
}

std::string formatSeconds(double Seconds) {
  if (Seconds < 1e-3)
    return formatv("{0:f1} us", Seconds * 1e6);
  return Seconds < 1 ? formatv("{0:f2} ms", Seconds * 1e3).str()
                     : formatv("{0:f2} s", Seconds).str();
}

} // namespace ckpt::tool
