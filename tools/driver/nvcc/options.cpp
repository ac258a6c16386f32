#include "options.h"

#include "../response_files.h"

#include <functional>
#include <stdexcept>

namespace ckpt::driver::nvcc {
namespace {

using Text = const std::string &;
using Action = std::function<void(Options &, Text)>;

/// A list's items are separated by commas, and each gets the action.
enum Takes { Nothing, Value, List };

struct Rule {
  /// The name after one dash, and that after two.
  std::string_view name, longName;
  Takes takes;
  Action action;
};

/// An action throws this if it cannot honour its value.
struct BadValue {};

/// Splits at commas, except where one is escaped or in quotes.
Arguments splitList(Text list) {
  Arguments items(1);
  bool isQuoted = false;
  for (size_t i = 0; i < list.size(); ++i)
    if (list.compare(i, 2, "\\,") == 0) {
      items.back() += list[++i];
    } else if (list[i] == ',' && !isQuoted) {
      items.emplace_back();
    } else {
      isQuoted ^= list[i] == '"';
      items.back() += list[i];
    }
  return items;
}

/// nvcc hands such a value to a shell, which splits it at spaces.
Arguments splitWords(Text value) {
  std::istringstream text(value);
  return splitIntoWords(text);
}

/// The action of an option that changes nothing in what a program computes.
void ignore(Options &, Text) {}

template <class T> Action set(T Options::*field, T value) {
  return [=](Options &o, Text) { o.*field = value; };
}
Action keep(std::string Options::*field) {
  return [=](Options &o, Text value) { o.*field = value; };
}
/// Adds \p words, the last with the value joined to it.
Action pass(Arguments Options::*list, const Arguments &words) {
  return [=](Options &o, Text value) {
    append(o.*list, words);
    (o.*list).back() += value;
  };
}
Action choose(const std::vector<std::pair<std::string, Action>> &choices) {
  return [=](Options &o, Text value) {
    for (const auto &[choice, action] : choices)
      if (choice == value)
        return action(o, "");
    throw BadValue();
  };
}

void addGpu(Options &o, Text name) {
  const Arguments major = {"75", "80", "90", "100", "110", "120"};
  if (isOneOf(name, {"all", "all-major"}))
    o.gpus.insert(major.begin(), major.end());
  if (name == "all")
    o.gpus.insert({"86", "87", "88", "89", "103", "121"});
  if (isOneOf(name, {"all", "all-major", "native"})) {
    if (name == "native")
      o.gpus.insert(name);
    return;
  }
  std::optional<std::string> number = after("sm_", name);
  number = number ? number : after("compute_", name);
  if (!number || std::strtol(number->c_str(), nullptr, 10) < 75)
    throw BadValue();
  o.gpus.insert(*number);
}

/// \p value is like arch=compute_80,code=[compute_80,sm_86].
void addGpus(Options &o, Text value) {
  size_t code = value.find("code=");
  if (code == std::string::npos)
    throw BadValue();
  std::string list =
      value.substr(code + 5, value.find(",arch=", code) - code - 5);
  list.erase(std::remove_if(list.begin(), list.end(),
                            [](char c) {
                              return isOneOf({&c, 1}, {"[", "]", "\"", "\\"});
                            }),
             list.end());
  for (Text name : splitAtCommas(list))
    addGpu(o, name);
}

void addHostOption(Options &o, Text word) {
  if (after("-O", word))
    o.level = word.substr(2);
  else if (after("-l", word) || after("-L", word) || after("-Wl,", word) ||
           isOneOf(word, {"-shared", "-rdynamic"}))
    o.inputs.push_back(word);
  else if (after("-m", word) || after("-fsanitize", word))
    append(o.common, {"-Xarch_host", word});
  else
    o.common.push_back(word);
}

/// Clang compiles the host's code too, and is compatible with these.
void checkHostCompiler(Options &, Text path) {
  std::string name = std::filesystem::path(path).filename();
  if (std::error_code absent; !std::filesystem::is_directory(path, absent) &&
                              !isOneOf(name, {"cc", "c++"}) &&
                              name.find("gcc") == std::string::npos &&
                              name.find("g++") == std::string::npos &&
                              name.find("clang") == std::string::npos)
    throw BadValue();
}

Action forEachWord(const Action &action) {
  return [=](Options &o, Text value) {
    for (Text word : splitWords(value))
      action(o, word);
  };
}

void parse(Options &o, const Arguments &words);

std::vector<Rule> makeRules() {
  using O = Options;
  Action separable = set(&O::isSeparable, true),
         whole = set(&O::isSeparable, false);
  Action compile = set(&O::phase, Phase::Compile);
  Action flush = pass(&O::cuda, {"-fgpu-flush-denormals-to-zero"});
  Action either = choose({{"true", ignore}, {"false", ignore}});
  auto both = [](const Action &first, const Action &second) -> Action {
    return [=](O &o, Text value) { first(o, value), second(o, value); };
  };
  auto list = [&](const char *option) {
    return both(set(&O::phase, Phase::Preprocess),
                pass(&O::compiler, {option}));
  };
  std::vector<Rule> rules = {
      {"c", "compile", Nothing, compile},
      {"dc", "device-c", Nothing, both(compile, separable)},
      {"dw", "device-w", Nothing, both(compile, whole)},
      {"dlink", "device-link", Nothing, set(&O::phase, Phase::DeviceLink)},
      {"nodlink", "no-device-link", Nothing, set(&O::linksDevice, false)},
      {"link", "link", Nothing, set(&O::phase, Phase::Link)},
      {"lib", "lib", Nothing, set(&O::phase, Phase::Archive)},
      {"ptx", "ptx", Nothing, set(&O::phase, Phase::Ptx)},
      {"cubin", "cubin", Nothing, set(&O::phase, Phase::Cubin)},
      {"run", "run", Nothing, set(&O::runs, true)},
      {"run-args", "run-args", List, pass(&O::runArguments, {""})},
      {"E", "preprocess", Nothing, list("-E")},
      {"M", "generate-dependencies", Nothing, list("-M")},
      {"MM", "generate-nonsystem-dependencies", Nothing, list("-MM")},
      {"MD", "generate-dependencies-with-compile", Nothing,
       pass(&O::compiler, {"-MD"})},
      {"MMD", "generate-nonsystem-dependencies-with-compile", Nothing,
       pass(&O::compiler, {"-MMD"})},
      {"MP", "generate-dependency-targets", Nothing,
       pass(&O::compiler, {"-MP"})},
      {"MF", "dependency-output", Value, pass(&O::compiler, {"-MF", ""})},
      {"MT", "dependency-target-name", Value, pass(&O::compiler, {"-MT", ""})},
      {"o", "output-file", Value, keep(&O::output)},
      {"odir", "output-directory", Value, keep(&O::outputFolder)},
      {"x", "x", Value, keep(&O::language)},
      {"O", "optimize", Value, keep(&O::level)},
      {"D", "define-macro", List, pass(&O::compiler, {"-D"})},
      {"U", "undefine-macro", List, pass(&O::compiler, {"-U"})},
      {"I", "include-path", List, pass(&O::compiler, {"-I"})},
      {"isystem", "system-include", List, pass(&O::compiler, {"-isystem", ""})},
      {"include", "pre-include", List, pass(&O::compiler, {"-include", ""})},
      {"std", "std", Value, pass(&O::cxx, {"-std="})},
      {"ftemplate-depth", "ftemplate-depth", Value,
       pass(&O::cxx, {"-ftemplate-depth="})},
      {"l", "library", List, pass(&O::inputs, {"-l"})},
      {"L", "library-path", List, pass(&O::inputs, {"-L"})},
      {"shared", "shared", Nothing, pass(&O::inputs, {"-shared"})},
      {"Xlinker", "linker-options", List,
       forEachWord(pass(&O::inputs, {"-Wl,"}))},
      {"Xcompiler", "compiler-options", List, forEachWord(addHostOption)},
      {"Xptxas", "ptxas-options", List,
       forEachWord(pass(&O::cuda, {"-Xcuda-ptxas", ""}))},
      {"maxrregcount", "maxrregcount", Value,
       pass(&O::cuda, {"-Xcuda-ptxas", "--maxrregcount="})},
      {"res-usage", "resource-usage", Nothing,
       pass(&O::cuda, {"-Xcuda-ptxas", "-v"})},
      {"ccbin", "compiler-bindir", Value, checkHostCompiler},
      {"cudart", "cudart", Value,
       choose({{"static", ignore},
               {"none", ignore},
               {"shared", pass(&O::inputs, {"-lcudart"})}})},
      {"cudadevrt", "cudadevrt", Value,
       choose({{"static", ignore}, {"none", ignore}})},
      {"m", "machine", Value, choose({{"64", ignore}})},
      {"g", "debug", Nothing, pass(&O::compiler, {"-Xarch_host", "-g"})},
      {"G", "device-debug", Nothing, set(&O::debugsDevice, true)},
      {"lineinfo", "generate-line-info", Nothing,
       pass(&O::cuda, {"-Xarch_device", "-gline-directives-only"})},
      {"pg", "profile", Nothing, pass(&O::common, {"-Xarch_host", "-pg"})},
      {"arch", "gpu-architecture", Value, addGpu},
      {"code", "gpu-code", List, addGpu},
      {"gencode", "generate-code", Value, addGpus},
      {"rdc", "relocatable-device-code", Value,
       choose({{"true", separable}, {"false", whole}})},
      {"use_fast_math", "use_fast_math", Nothing,
       both(flush, pass(&O::cuda, {"-fgpu-approx-transcendentals"}))},
      {"ftz", "ftz", Value,
       choose(
           {{"true", flush},
            {"false", pass(&O::cuda, {"-fno-gpu-flush-denormals-to-zero"})}})},
      // These allow less precision, and do not demand it.
      {"prec-div", "prec-div", Value, either},
      {"prec-sqrt", "prec-sqrt", Value, either},
      {"fmad", "fmad", Value,
       choose({{"true", ignore},
               {"false", pass(&O::cuda, {"-ffp-contract=off"})}})},
      {"default-stream", "default-stream", Value,
       choose({{"legacy", ignore},
               {"null", ignore},
               {"per-thread",
                both(pass(&O::cuda, {"-fgpu-default-stream=per-thread"}),
                     pass(&O::compiler,
                          {"-DCUDA_API_PER_THREAD_DEFAULT_STREAM"}))}})},
      {"w", "disable-warnings", Nothing, pass(&O::compiler, {"-w"})},
      {"Wreorder", "Wreorder", Nothing, pass(&O::cxx, {"-Wreorder"})},
      {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing,
       pass(&O::compiler, {"-Wno-deprecated-declarations"})},
      {"Werror", "Werror", List,
       choose({{"all-warnings", pass(&O::compiler, {"-Werror"})},
               {"cross-execution-space-call", ignore},
               {"reorder", pass(&O::cxx, {"-Werror=reorder"})},
               {"deprecated-declarations",
                pass(&O::compiler, {"-Werror=deprecated-declarations"})}})},
      {"v", "verbose", Nothing, set(&O::isVerbose, true)},
      {"dryrun", "dryrun", Nothing, set(&O::isDryRun, true)},
      {"optf", "options-file", List, [](O &o, Text path) {
         if (!std::filesystem::is_regular_file(path))
           throw BadValue();
         parse(o, expandResponseFiles({"@" + path}));
       }}};
  for (const char *name :
       {"forward-unknown-to-host-compiler", "forward-unknown-to-host-linker",
        "forward-unknown-opts"})
    rules.push_back({name, name, Nothing, set(&O::forwards, true)});
  // Clang always allows what some of these do. The others tune nvcc's own
  // speed, messages and temporary files.
  for (const char *name :
       {"extended-lambda", "expt-extended-lambda", "expt-relaxed-constexpr",
        "allow-unsupported-compiler", "Wno-deprecated-gpu-targets", "restrict",
        "extra-device-vectorization", "keep", "save-temps", "no-compress",
        "display-error-number", "jobserver"})
    rules.push_back({name, name, Nothing, ignore});
  for (const char *name : {"keep-dir", "diag-suppress", "split-compile",
                           "compress-mode", "Xfatbin", "Xcudafe", "dopt"})
    rules.push_back({name, name, Value, ignore});
  rules.push_back({"t", "threads", Value, ignore});
  return rules;
}

/// Finds the rule for the option \p word, and sets \p value if it has that too.
const Rule *findRule(Text word, std::optional<std::string> &value) {
  static const std::vector<Rule> rules = makeRules();
  size_t equals = word.find('=');
  std::string name = word.substr(1, equals - 1);
  for (const Rule &rule : rules)
    if (name == rule.name || after("-", name) == rule.longName) {
      if (equals != std::string::npos)
        value = word.substr(equals + 1);
      return value && rule.takes == Nothing ? nullptr : &rule;
    }
  // One letter may have its value joined to it, as in -O2 and -lm.
  for (const Rule &rule : rules)
    if (rule.name == word.substr(1, 1) && word.size() > 2 &&
        (std::isdigit(word[2]) ? rule.takes != Nothing : rule.takes == List) &&
        !isOneOf(name, {"lto", "ltoir", "ldir"})) {
      value = word.substr(2);
      return &rule;
    }
  return nullptr;
}

void takeOwnOption(Options &o, Text word) {
  o.onHost = after("--ckpt-gpu=", word) ? word == "--ckpt-gpu=host" : o.onHost;
  o.injects |= word == "--ckpt-inject";
  o.instrumentsAll |=
      isOneOf(word, {"--ckpt-regions", "--ckpt-verify", "--ckpt-rewind"});
  if (word != "--ckpt-regions")
    o.common.push_back(word);
}

void parse(Options &o, const Arguments &words) {
  for (size_t i = 0; i < words.size(); ++i) {
    Text word = words[i];
    std::optional<std::string> value;
    if (!after("-", word)) {
      o.inputs.push_back(word);
    } else if (after("--ckpt-", word) || after("-Rpass", word)) {
      takeOwnOption(o, word);
    } else if (const Rule *rule = findRule(word, value)) {
      if (rule->takes != Nothing && !value && ++i == words.size())
        throw std::runtime_error("'" + word + "' needs a value");
      std::string given =
          rule->takes == Nothing ? "" : value.value_or(words[i]);
      try {
        for (Text item :
             rule->takes == List ? splitList(given) : Arguments{given})
          rule->action(o, item);
      } catch (const BadValue &) {
        throw std::runtime_error("cannot honour '" + word +
                                 (value ? "" : " " + given) + "'");
      }
    } else if (o.forwards &&
               (after("-f", word) || after("-W", word) || after("-m", word) ||
                after("-g", word) || after("-O", word) ||
                isOneOf(word,
                        {"-pthread", "-pipe", "-pedantic", "-rdynamic"}))) {
      addHostOption(o, word);
    } else {
      throw std::runtime_error("cannot honour '" + word + "'; see --help");
    }
  }
}

} // namespace

Options::Options(const Arguments &words) {
  parse(*this, words);
  if (!isOneOf(language, {"", "c", "c++", "cu"}))
    throw std::runtime_error("cannot honour '-x " + language + "'");
}

} // namespace ckpt::driver::nvcc
