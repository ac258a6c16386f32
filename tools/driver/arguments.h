// Lists of command-line arguments.
#ifndef CKPT_TOOLS_DRIVER_ARGUMENTS_H
#define CKPT_TOOLS_DRIVER_ARGUMENTS_H

#include <algorithm>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace ckpt::driver {

using Arguments = std::vector<std::string>;

inline bool isOneOf(std::string_view word,
                    std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

inline std::optional<std::string> after(std::string_view prefix,
                                        const std::string &word) {
  if (word.compare(0, prefix.size(), prefix) != 0)
    return std::nullopt;
  return word.substr(prefix.size());
}

inline bool contains(const Arguments &words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Linkers take a long option after one dash or two.
inline std::string withoutDashes(const std::string &option) {
  return after("--", option).value_or(after("-", option).value_or(""));
}

inline Arguments withoutOwnOptions(Arguments words) {
  auto inputsOnly = std::find(words.begin(), words.end(), "--");
  words.erase(std::remove_if(words.begin(), inputsOnly,
                             [](const std::string &word) {
                               return after("--ckpt-", word);
                             }),
              inputsOnly);
  return words;
}

inline void append(Arguments &to, const Arguments &more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline Arguments splitAtCommas(const std::string &list) {
  Arguments parts;
  std::istringstream stream(list + ",");
  for (std::string part; std::getline(stream, part, ',');)
    parts.push_back(part);
  return parts;
}

inline Arguments pluginOption(const std::string &option) {
  return {"-Xclang", "-mllvm", "-Xclang", option};
}

/// Wraps \p arguments so that Clang does not warn if it has no use for them.
inline Arguments optional(const Arguments &arguments) {
  Arguments all = {"--start-no-unused-arguments"};
  append(all, arguments);
  all.emplace_back("--end-no-unused-arguments");
  return all;
}

/// Naming /usr/include would put it ahead of the C++ library's headers.
inline Arguments forHeadersUnder(const std::filesystem::path &prefix) {
  std::error_code absent;
  if (std::filesystem::equivalent(prefix / "include", "/usr/include", absent))
    return {};
  return {"-isystem", prefix / "include"};
}

inline Arguments forLinker(const Arguments &arguments) {
  Arguments all;
  for (const std::string &argument : arguments)
    append(all, {"-Xlinker", argument});
  return all;
}

} // namespace ckpt::driver

#endif
