#include "cache_keys.h"

#include <fstream>
#include <iomanip>
#include <iostream>

namespace ckpt::driver {

std::string cacheKeys(const Arguments &user) {
  std::ostringstream keys;
  for (const std::string &word : user)
    for (const char *option : {"--ckpt-effects=", "--ckpt-plan="})
      if (std::optional<std::string> path = after(option, word)) {
        std::ostringstream text;
        text << std::ifstream(*path).rdbuf();
        keys << "# 1 " << std::quoted(*path) << "\n# 1 \"<hash "
             << std::hash<std::string>()(text.str()) << ">\"\n";
      }
  return keys.str();
}

void appendKeys(const std::string &keys, const std::string &output) {
  std::ofstream file;
  if (output != "-")
    file.open(output, std::ios::app);
  if (!((output == "-" ? std::cout : file) << keys << std::flush))
    throw std::runtime_error("cannot write to '" + output + "'");
}

} // namespace ckpt::driver
