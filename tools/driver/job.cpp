#include "job.h"

#include "response_files.h"

namespace ckpt::driver {

static bool hasPrefixed(const Arguments &words, std::string_view prefix) {
  return std::any_of(words.begin(), words.end(), [=](const std::string &word) {
    return after(prefix, word);
  });
}

/// Returns what follows the prefix in the last word that has one of them.
static std::string lastAfter(const Arguments &words,
                             std::initializer_list<std::string_view> prefixes) {
  std::string rest;
  for (const std::string &word : words)
    for (std::string_view prefix : prefixes)
      rest = after(prefix, word).value_or(rest);
  return rest;
}

static std::string valueOf(const Arguments &command, std::string_view option) {
  auto at = std::find(command.rbegin(), command.rend(), option);
  return at == command.rend() || at == command.rbegin() ? "" : *at.base();
}

Job::Job(const Arguments &arguments)
    : plan(withoutOwnOptions(arguments)),
      words(expandResponseFiles(withoutOwnOptions(arguments))),
      outputPath(valueOf(plan.link, "-o")) {
  for (const Arguments &command : plan.compilations) {
    append(compilerOptions, command);
    sources.push_back(command.back());
  }
  if (!runsLinker())
    return;
  linkerOptions = expandResponseFiles({plan.link.begin() + 1, plan.link.end()});
  linkerOptions.erase(
      std::remove(linkerOptions.begin(), linkerOptions.end(), outputPath),
      linkerOptions.end());
  append(linkerOptions, sources);
}

//===----------------------------------------------------------------------===//
// The link
//===----------------------------------------------------------------------===//

bool Job::linksWith(std::initializer_list<std::string_view> options) const {
  return std::any_of(linkerOptions.begin(), linkerOptions.end(),
                     [=](const std::string &word) {
                       return isOneOf(withoutDashes(word), options);
                     });
}

bool Job::links() const {
  return runsLinker() && !linksWith({"r", "i", "Ur", "relocatable"});
}

bool Job::makesSharedLibrary() const {
  return linksWith({"shared", "Bshareable"});
}

bool Job::linksStatically() const {
  return !makesSharedLibrary() &&
         (!linksWith({"dynamic-linker"}) || linksWith({"no-dynamic-linker"}));
}

bool Job::refusesSharedLibraries() const { return linksWith({"static"}); }

bool Job::linksFile(std::string_view prefix) const {
  return std::any_of(linkerOptions.begin(), linkerOptions.end(),
                     [=](const std::filesystem::path &input) {
                       return after(prefix, input.filename());
                     });
}

bool Job::linksLibc() const { return linksWith({"lc"}) || linksFile("libc."); }

bool Job::linksDefaultLibraries() const {
  return linksLibc() &&
         (linksFile("crtbegin") || linksFile("clang_rt.crtbegin")) &&
         linksWith({"lgcc_s", "lgcc_eh", "lunwind", "l:libunwind.a",
                    "l:libunwind.so"});
}

std::string Job::linker() const {
  std::string wrapped = lastAfter(plan.link, {"--linker-path="});
  return wrapped.empty() && runsLinker() ? plan.link.front() : wrapped;
}

bool Job::linksWithLto() const {
  return hasPrefixed(linkerOptions, "-plugin-opt=") || linksWith({"plugin"});
}

bool Job::linksUnoptimized() const {
  return lastAfter(linkerOptions, {"--lto-O", "-lto-O", "--plugin-opt=O",
                                   "-plugin-opt=O"}) == "0";
}

//===----------------------------------------------------------------------===//
// Compilation
//===----------------------------------------------------------------------===//

bool Job::generatesCode() const {
  return hasPrefixed(compilerOptions, "-emit-llvm") ||
         contains(compilerOptions, "-emit-obj") ||
         contains(compilerOptions, "-S");
}

Arguments Job::preprocessedFiles() const {
  Arguments files;
  if (!generatesCode())
    for (const Arguments &command : plan.compilations)
      if (contains(command, "-E") && !contains(command, "-P") &&
          !contains(command, "-dM"))
        files.push_back(valueOf(command, "-o"));
  return files;
}

bool Job::usesLibcxx() const {
  return lastAfter(words, {"-stdlib=", "--stdlib="}) == "libc++" ||
         std::any_of(compilerOptions.begin(), compilerOptions.end(),
                     [](const std::filesystem::path &word) {
                       return word.filename() == "v1" &&
                              word.parent_path().filename() == "c++";
                     });
}

bool Job::emulatesThreadLocals() const {
  return contains(compilerOptions, "-femulated-tls");
}

static bool bringsAllocator(const std::string &option) {
  Arguments names = splitAtCommas(after("-fsanitize=", option).value_or(""));
  return isOneOf(option, {"-static", "--static", "-static-pie"}) ||
         std::any_of(names.begin(), names.end(), [](const std::string &name) {
           return isOneOf(name,
                          {"address", "dataflow", "hwaddress", "leak", "memory",
                           "numerical", "realtime", "scudo", "thread", "type"});
         });
}

std::string Job::allocatorOption() const {
  auto option = std::find_if(words.begin(), words.end(), bringsAllocator);
  return option == words.end() ? "" : *option;
}

bool Job::compilesForLto() const {
  return hasPrefixed(compilerOptions, "-flto=");
}

bool Job::defersToLink() const {
  return compilesForLto() && !contains(compilerOptions, "-ffat-lto-objects") &&
         !hasPrefixed(compilerOptions, "-fsanitize") &&
         !contains(compilerOptions, "-O0") && cudaSources().empty();
}

//===----------------------------------------------------------------------===//
// CUDA
//===----------------------------------------------------------------------===//

Arguments Job::cudaSources() const {
  Arguments found;
  for (const Arguments &command : plan.compilations)
    if (valueOf(command, "-x") == "cuda" && !contains(found, command.back()))
      found.push_back(command.back());
  return found;
}

bool Job::compilesSeparately() const {
  auto last = std::find_if(words.rbegin(), words.rend(), [](auto &word) {
    return isOneOf(word, {"-fgpu-rdc", "-fno-gpu-rdc"});
  });
  return last != words.rend() && *last == "-fgpu-rdc";
}

static std::string gpuIn(const std::string &word) {
  return lastAfter({word}, {"--cuda-gpu-arch=", "--offload-arch="});
}

Arguments Job::gpus() const {
  Arguments named;
  for (const std::string &word : words)
    if (std::string list = gpuIn(word); !list.empty())
      append(named, splitAtCommas(list));
  return named;
}

static bool isAboutOutput(const std::string &option) {
  for (const char *prefix :
       {"-o", "-x", "-M", "-save-temps", "-flto", "-ftime-", "-R", "-fsanitize",
        "-fprofile", "--coverage"})
    if (after(prefix, option))
      return true;
  return isOneOf(option, {"-c", "-S", "--", "--cuda-device-only",
                          "--cuda-host-only", "--cuda-compile-host-device"});
}

Arguments Job::sourceOptions() const {
  Arguments options;
  for (auto word = words.begin(); word < words.end(); ++word)
    if (isOneOf(*word, {"-o", "-x", "-MF", "-MT", "-MQ", "-MJ"}))
      word += word + 1 != words.end();
    else if ((after("-X", *word) || *word == "-mllvm") &&
             word + 1 != words.end())
      append(options, {*word, *++word});
    else if (!isAboutOutput(*word) && gpuIn(*word).empty() &&
             !contains(sources, *word))
      options.push_back(*word);
  return options;
}

} // namespace ckpt::driver
