// What Clang has been asked to make, as far as the driver needs to know.
#ifndef CKPT_TOOLS_DRIVER_JOB_H
#define CKPT_TOOLS_DRIVER_JOB_H

#include "clang_plan.h"

namespace ckpt::driver {

class Job {
public:
  /// Leaves out any --ckpt- options.
  explicit Job(const Arguments &arguments);

  const std::string &target() const { return plan.target; }

  /// Also true of a partial link, with -r.
  bool runsLinker() const { return !plan.link.empty(); }
  bool links() const;
  bool makesSharedLibrary() const;
  bool linksStatically() const;
  bool refusesSharedLibraries() const;
  bool linksLibc() const;
  /// Whether the link has libc, the start files and an unwinder.
  bool linksDefaultLibraries() const;
  /// Returns the path of the linker.
  std::string linker() const;
  /// Returns the path of what is linked.
  const std::string &output() const { return outputPath; }
  /// The linker's other arguments, and the sources of its inputs.
  const Arguments &linkArguments() const { return linkerOptions; }

  bool generatesCode() const;
  /// Returns the files that get preprocessed text with line markers. Standard
  /// output is "-".
  Arguments preprocessedFiles() const;
  bool usesLibcxx() const;
  bool emulatesThreadLocals() const;
  /// Returns the option that links a malloc into the program, or an empty
  /// string.
  std::string allocatorOption() const;

  bool compilesForLto() const;
  bool linksWithLto() const;
  /// Whether instrumentation can wait for the link, and gains by it.
  bool defersToLink() const;
  bool linksUnoptimized() const;

  Arguments cudaSources() const;
  bool compilesSeparately() const;
  /// The GPUs that were named, such as sm_90.
  Arguments gpus() const;
  /// The options that say how to read the sources, and none that names a
  /// source, an output or a GPU.
  Arguments sourceOptions() const;

private:
  bool linksWith(std::initializer_list<std::string_view> options) const;
  bool linksFile(std::string_view prefix) const;

  ClangPlan plan;
  /// The user's arguments, and those of all compilations.
  Arguments words, compilerOptions;
  Arguments sources, linkerOptions;
  std::string outputPath;
};

} // namespace ckpt::driver

#endif
