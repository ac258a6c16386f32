// The drivers do not link LLVM, whose loading would slow every compilation. So
// this follows the rules of llvm::cl::TokenizeGNUCommandLine.

#include "response_files.h"

#include <cctype>
#include <fstream>
#include <utility>

namespace ckpt::driver {

namespace fs = std::filesystem;

Arguments splitIntoWords(std::istream &text) {
  Arguments words;
  std::string word;
  char quote = 0;
  for (char c; text.get(c);) {
    bool isEscaped = c == '\\' && text.get(c);
    bool isPlain = !isEscaped && quote == 0;
    if (isPlain && (c == '"' || c == '\''))
      quote = c;
    else if (!isEscaped && c == quote)
      quote = 0;
    else if (!isPlain || !std::isspace(static_cast<unsigned char>(c)))
      word += c;
    else if (!word.empty())
      words.push_back(std::exchange(word, ""));
  }
  if (!word.empty())
    words.push_back(word);
  if (!words.empty())
    words[0] = after("\xEF\xBB\xBF", words[0]).value_or(words[0]);
  return words;
}

/// \p open holds the files that are being expanded.
static void expand(const std::string &word, Arguments &open, Arguments &to) {
  std::string path = after("@", word).value_or("");
  std::ifstream file;
  if (std::error_code absent;
      fs::exists(path, absent) && !fs::is_directory(path, absent) &&
      std::find(open.begin(), open.end(), path) == open.end())
    file.open(path);
  if (!file.is_open())
    return to.push_back(word);
  open.push_back(path);
  for (const std::string &inner : splitIntoWords(file))
    expand(inner, open, to);
  open.pop_back();
}

Arguments expandResponseFiles(const Arguments &arguments) {
  Arguments open, all;
  for (const std::string &argument : arguments)
    expand(argument, open, all);
  return all;
}

Arguments exposeOwnOptions(const Arguments &arguments) {
  Arguments all;
  for (const std::string &argument : arguments) {
    std::error_code absent;
    bool isPipe = fs::is_other(after("@", argument).value_or(""), absent);
    Arguments words = expandResponseFiles({argument});
    bool hasOwn =
        std::any_of(words.begin(), words.end(), [](const std::string &word) {
          return after("--ckpt-", word).has_value();
        });
    append(all, hasOwn || isPipe ? words : Arguments{argument});
  }
  return all;
}

} // namespace ckpt::driver
