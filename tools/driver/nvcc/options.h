// nvcc's command line, in the terms of ckpt-c++.
#ifndef CKPT_TOOLS_DRIVER_NVCC_OPTIONS_H
#define CKPT_TOOLS_DRIVER_NVCC_OPTIONS_H

#include "../arguments.h"

#include <set>

namespace ckpt::driver::nvcc {

/// What to make.
enum class Phase { Link, Compile, Preprocess, Ptx, Cubin, DeviceLink, Archive };

struct Options {
  /// Throws std::runtime_error, with the name of the option, if one is not
  /// known or cannot be honoured.
  explicit Options(const Arguments &words);

  Phase phase = Phase::Link;
  std::string output, outputFolder, language, level;
  /// The files, and between them the options of the linker.
  Arguments inputs;
  /// For each command, for each compilation, and for that of CUDA and C++
  /// files.
  Arguments common, compiler, cuda, cxx;
  Arguments runArguments;
  /// Such as "80" and "90a".
  std::set<std::string> gpus;
  bool isSeparable = false, linksDevice = true, debugsDevice = false;
  bool onHost = false, injects = false, instrumentsAll = false;
  bool isVerbose = false, isDryRun = false, runs = false, forwards = false;
};

} // namespace ckpt::driver::nvcc

#endif
