#include "job.h"

#include "response_files.h"

#include <filesystem>
#include <utility>

namespace ckpt::driver {

static bool takesValue(const std::string &option) {
  return isOneOf(option, {"-o",
                          "-x",
                          "-I",
                          "-D",
                          "-U",
                          "-L",
                          "-MF",
                          "-MT",
                          "-MQ",
                          "-MJ",
                          "-include",
                          "-imacros",
                          "-isystem",
                          "-iquote",
                          "-idirafter",
                          "-isysroot",
                          "--sysroot",
                          "-target",
                          "-Xclang",
                          "-Xlinker",
                          "-Xassembler",
                          "-Xpreprocessor",
                          "-Xcuda-ptxas",
                          "-Xarch_host",
                          "-Xarch_device",
                          "-mllvm",
                          "-z",
                          "-u",
                          "-T"});
}

static bool isAboutOutput(const std::string &option) {
  for (const char *prefix : {"-o", "-M", "-save-temps", "-flto", "-ftime-",
                             "-R", "-fsanitize", "-fprofile", "--coverage",
                             "--cuda-host-only", "--cuda-compile-host-device"})
    if (after(prefix, option))
      return true;
  return false;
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

Job::Job(const Arguments &arguments) {
  for (const std::string &argument : expandResponseFiles(arguments))
    scan(argument);
}

bool Job::linksUnoptimized() const {
  std::string chosen = lto ? level : "";
  for (const std::string &option : linkerOptions)
    for (const char *prefix :
         {"--lto-O", "-lto-O", "--plugin-opt=O", "-plugin-opt=O"})
      chosen = after(prefix, option).value_or(chosen);
  return chosen == "0";
}

/// Records the settings that the option \p word implies.
void Job::scanSetting(const std::string &word) {
  library = after("-stdlib=", word).value_or(library);
  level = after("-O", word).value_or(level);
  linkerName = after("-fuse-ld=", word).value_or(linkerName);
  linkerPath = after("--ld-path=", word).value_or(linkerPath);
  outputPath = after("-o", word).value_or(outputPath);
  if (std::optional<std::string> list = after("-Wl,", word))
    append(linkerOptions, splitAtCommas(*list));
  if (word == "-rdynamic" || after("-l", word) || after("-L", word) ||
      after("-T", word))
    linkerOptions.push_back(word);
  if (bringsAllocator(word))
    allocator = word;
  if (isOneOf(word, {"-flto", "-fno-lto"}) || after("-flto=", word))
    lto = word != "-fno-lto";
  if (isOneOf(word, {"-ffat-lto-objects", "-fno-fat-lto-objects"}))
    fatObjects = word == "-ffat-lto-objects";
  if (isOneOf(word, {"-fgpu-rdc", "-fno-gpu-rdc"}))
    separable = word == "-fgpu-rdc";
  sanitizes |= after("-fsanitize", word).has_value();
  relocatable |= word == "-r";
}

void Job::scan(const std::string &word) {
  if (!pendingOption.empty())
    return scanValue(std::exchange(pendingOption, ""), word);
  scanSetting(word);
  std::optional<std::string> gpu = after("--cuda-gpu-arch=", word);
  if (!gpu)
    gpu = after("--offload-arch=", word);

  if (takesValue(word))
    pendingOption = word;
  else if (isOneOf(word, {"-E", "-M", "-MM", "-fsyntax-only", "--analyze"}))
    stopsEarly = onlyReads = true;
  else if (isOneOf(word,
                   {"-c", "-S", "-r", "--precompile", "--cuda-device-only"}))
    stopsEarly = true;
  else if (isOneOf(word, {"-shared", "--shared"}))
    shared = true;
  else if (gpu)
    append(architectures, splitAtCommas(*gpu));
  else if (std::optional<std::string> name = after("-x", word))
    language = *name;
  else if (after("-l", word) || after("-Wl,", word))
    hasInput = true;
  else if (word == "-" || !after("-", word))
    scanInput(word);
  else if (!isAboutOutput(word))
    options.push_back(word);
}

void Job::scanValue(const std::string &option, const std::string &value) {
  if (isOneOf(option, {"-Xlinker", "-L"}))
    linkerOptions.push_back(value);
  if (option == "-o")
    outputPath = value;
  if (option == "-x")
    language = value;
  else if (!isAboutOutput(option))
    append(options, {option, value});
}

void Job::scanInput(const std::string &path) {
  std::string extension = std::filesystem::path(path).extension();
  bool byName = language == "none";
  linkerOptions.push_back(path);
  if (byName ? extension == ".cu" : isOneOf(language, {"cuda", "cu"}))
    cuda.push_back(path);
  hasInput |= byName ? !isOneOf(extension, {".h", ".hh", ".hpp", ".hxx", ".H"})
                     : language.find("header") == std::string::npos;
}

} // namespace ckpt::driver
