// What Clang has been asked to make, as far as the driver needs to know.
#ifndef CKPT_TOOLS_DRIVER_JOB_H
#define CKPT_TOOLS_DRIVER_JOB_H

#include "arguments.h"

namespace ckpt::driver {

class Job {
public:
  explicit Job(const Arguments &arguments);

  bool links() const {
    return hasInput && !stopsEarly && pendingOption.empty();
  }
  /// Also true of a partial link, with -r.
  bool runsLinker() const { return links() || relocatable; }
  bool generatesCode() const { return !onlyReads && pendingOption.empty(); }
  bool makesSharedLibrary() const { return shared; }
  const std::string &output() const { return outputPath; }
  bool usesLibcxx() const { return library == "libc++"; }
  /// Returns the option that links a malloc into the program, or an empty
  /// string.
  const std::string &allocatorOption() const { return allocator; }

  bool usesLto() const { return lto; }
  /// Whether instrumentation can wait for the link, and gains by it.
  bool defersToLink() const {
    return lto && !fatObjects && !sanitizes && cuda.empty() && level != "0";
  }
  bool linksUnoptimized() const;
  /// Returns the name or path that chooses the linker, or an empty string.
  const std::string &linker() const {
    return linkerPath.empty() ? linkerName : linkerPath;
  }

  /// The inputs, and the options that are meant for the linker, in order.
  const Arguments &linkArguments() const { return linkerOptions; }

  const Arguments &cudaSources() const { return cuda; }
  bool compilesSeparately() const { return separable; }
  /// The GPUs that were named, such as sm_90.
  const Arguments &gpus() const { return architectures; }
  /// The options that say how to read the sources, and none that names an
  /// input, an output or a GPU.
  const Arguments &sourceOptions() const { return options; }

private:
  void scan(const std::string &word);
  void scanSetting(const std::string &word);
  void scanValue(const std::string &option, const std::string &value);
  void scanInput(const std::string &path);

  std::string pendingOption, library, allocator, language = "none";
  std::string level, linkerName, linkerPath, outputPath = "a.out";
  Arguments cuda, architectures, options, linkerOptions;
  bool relocatable = false, lto = false, fatObjects = false, sanitizes = false;
  bool separable = false;
  bool hasInput = false, stopsEarly = false, onlyReads = false, shared = false;
};

} // namespace ckpt::driver

#endif
