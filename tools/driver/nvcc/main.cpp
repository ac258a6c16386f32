// ckpt-nvcc takes nvcc's command line. It compiles each file with ckpt-cc or
// ckpt-c++, and links with the latter.

#include "../device_link.h"
#include "../gpu.h"
#include "../process.h"
#include "options.h"

#include <cstdio>
#include <iostream>
#include <iterator>

using namespace ckpt::driver;
using namespace ckpt::driver::nvcc;
namespace fs = std::filesystem;

namespace {

const char *const Help =
    "usage: ckpt-nvcc [--ckpt-OPTION...] [NVCC ARGUMENT...]\n"
    "\n"
    "Builds a CUDA program as nvcc would, but with Clang and the ckpt passes.\n"
    "An option of nvcc that it cannot honour is an error.\n"
    "\n"
    "  --ckpt-gpu=cuda|host run kernels on a GPU (default) or the CPU\n"
    "  --ckpt-inject        build for the fault campaigns of 'ckpt inject'\n"
    "  --ckpt-plan=FILE     guard the kernels that 'ckpt plan' chose\n"
    "  --ckpt-log=all|none  let all kernels, or none, log their own stores\n"
    "  --ckpt-gpu-remarks   say what is guarded, and what is backed up\n"
    "  --ckpt-regions       let regions in other files call these files\n"
    "\n"
    "It takes the other --ckpt- options of ckpt-c++ too.\n";

/// Thrown with the exit status of a command that failed.
struct Failed {
  int status;
};

class Build {
public:
  explicit Build(const Arguments &words)
      : options(words),
        prefix(fs::canonical("/proc/self/exe").parent_path().parent_path()) {}

  void run() {
    if (options.isVerbose || options.isDryRun)
      describeToolkit();
    Arguments linked;
    auto sources = std::count_if(
        options.inputs.begin(), options.inputs.end(),
        [&](const std::string &input) { return !languageOf(input).empty(); });
    if (std::all_of(options.inputs.begin(), options.inputs.end(),
                    [](const std::string &word) { return word[0] == '-'; }))
      throw std::runtime_error("no input files");
    if (sources > 1 && stopsAtCompiling() && !options.output.empty())
      throw std::runtime_error("-o cannot name the outputs of several files");
    for (const std::string &input : options.inputs)
      linked.push_back(languageOf(input).empty() ? input : compile(input));

    if (options.phase == Phase::Archive)
      archive(linked);
    else if (options.phase == Phase::DeviceLink)
      linkDevice(linked);
    else if (options.phase == Phase::Link)
      link(linked);
  }

private:
  bool stopsAtCompiling() const {
    return options.phase != Phase::Link && options.phase != Phase::Archive &&
           options.phase != Phase::DeviceLink;
  }

  /// Returns an empty string for what is not a source file.
  std::string languageOf(const fs::path &input) const {
    std::string suffix = input.extension();
    if (input.native()[0] == '-' || isOneOf(suffix, {".o", ".a", ".so"}) ||
        input.filename().native().find(".so.") != std::string::npos)
      return "";
    if (!options.language.empty())
      return options.language == "cu" ? "cuda" : options.language;
    if (isOneOf(suffix, {".cc", ".cpp", ".cxx", ".C"}))
      return "c++";
    if (!isOneOf(suffix, {".c", ".cu"}))
      throw std::runtime_error("cannot tell what to do with '" +
                               input.native() + "'");
    return suffix == ".c" ? "c" : "cuda";
  }

  std::string outputOr(const fs::path &name) const {
    return options.output.empty() ? (options.outputFolder / name).native()
                                  : options.output;
  }

  void execute(const Arguments &command) const {
    if (options.isVerbose || options.isDryRun) {
      std::cerr << "#$ ";
      std::copy(command.begin(), command.end(),
                std::ostream_iterator<std::string>(std::cerr, " "));
      std::cerr << "\n";
    }
    if (int status = options.isDryRun ? 0 : ckpt::driver::run(command))
      throw Failed{status};
  }

  Arguments driverCommand(const char *name) const {
    Arguments command = {prefix / "bin" / name, "-Qunused-arguments"};
    append(command, options.common);
    return command;
  }

  /// The host executor is a device of compute capability 8.0.
  Arguments gpus() const {
    Arguments all;
    for (const std::string &gpu : options.gpus)
      if (!options.onHost)
        all.push_back("--offload-arch=" +
                      (gpu == "native" ? gpu : "sm_" + gpu));
    return all;
  }

  Arguments cudaArguments() const {
    Arguments words = gpus();
    append(words, splitAtCommas(CKPT_NVCC_MACROS ",-D__CKPT_NVCC__"));
    append(words, options.cuda);
    if (options.isSeparable)
      words.emplace_back("-fgpu-rdc");
    // nvcc optimises device code whatever it does with the host's. On the host
    // executor they are one module, whose host code may count on not being
    // optimised.
    if (options.debugsDevice)
      append(words, {"-Xarch_device", "-O0", "-Xarch_device", "-g"});
    else if (!options.onHost)
      append(words, {"-Xarch_device", "-O3"});
    else if (isOneOf(options.level, {"", "0"}))
      append(words, {"-O2", "-fno-strict-aliasing", "-fwrapv"});
    return words;
  }

  std::string compile(const std::string &source) {
    std::string language = languageOf(source);
    Arguments command = driverCommand(language == "c" ? "ckpt-cc" : "ckpt-c++");
    // GCC, which nvcc runs, accepts these faults.
    append(command, {"-fno-strict-return", "-Wno-unknown-warning-option",
                     "-Wno-narrowing", "-Wno-register",
                     "-Wno-reserved-user-defined-literal", "-Wno-vla-extension",
                     "-Wno-error=implicit-function-declaration",
                     "-Wno-error=implicit-int", "-Wno-error=int-conversion",
                     "-Wno-error=incompatible-pointer-types",
                     "-Wno-error=return-mismatch"});
    if (!options.level.empty())
      command.push_back("-O" + options.level);
    if (!options.instrumentsAll)
      command.emplace_back("--ckpt-regions-where-used");
    append(command, options.compiler);
    append(command, {"-idirafter", CKPT_CUDA_ROOT "/include", "-idirafter",
                     CKPT_CUDA_ROOT "/include/cccl"});
    if (language != "c")
      append(command, options.cxx);
    if (language == "cuda")
      append(command, cudaArguments());
    append(command, {"-x", language, source});

    fs::path name = fs::path(source).filename();
    std::string output = options.output;
    if (options.phase == Phase::Preprocess) {
      command.emplace_back("--cuda-host-only");
    } else if (options.phase == Phase::Ptx || options.phase == Phase::Cubin) {
      bool isText = options.phase == Phase::Ptx;
      append(command, {"--cuda-device-only", isText ? "-S" : "-c"});
      output = outputOr(name.replace_extension(isText ? "ptx" : "cubin"));
    } else {
      command.emplace_back("-c");
      output = stopsAtCompiling() ? outputOr(name.replace_extension("o"))
                                  : scratch.newPath() + ".o";
    }
    if (!output.empty())
      append(command, {"-o", output});
    execute(command);
    return output;
  }

  void archive(const Arguments &inputs) const {
    Arguments command = {CKPT_LLVM_TOOLS "/llvm-ar", "rcs", outputOr("a.a")};
    if (!options.isDryRun)
      fs::remove(command.back());
    std::copy_if(inputs.begin(), inputs.end(), std::back_inserter(command),
                 [](const std::string &word) { return word[0] != '-'; });
    execute(command);
  }

  /// With nothing to link, the result is an empty object.
  void linkDevice(Arguments inputs) const {
    append(inputs, gpus());
    std::string output = outputOr("a_dlink.o");
    Arguments command = deviceLinkCommand(Job(inputs), output);
    execute(
        options.onHost || command.empty()
            ? Arguments{CKPT_CLANG, "-x", "c", "-c", "/dev/null", "-o", output}
            : command);
  }

  void link(const Arguments &inputs) const {
    Arguments command = driverCommand("ckpt-c++");
    if (!options.onHost)
      command.emplace_back("--ckpt-gpu=cuda");
    std::string output = outputOr("a.out");
    if (options.linksDevice && !options.onHost) {
      append(command, gpus());
      command.emplace_back("-fgpu-rdc");
    }
    append(command, inputs);
    append(command, {"-o", output});
    execute(command);
    if (!options.runs)
      return;
    command = {fs::absolute(output)};
    append(command, options.runArguments);
    execute(command);
  }

  /// CMake reads these lines. From the last it learns how another compiler must
  /// link the objects.
  void describeToolkit() const {
    fs::path lib = prefix / "lib";
    std::string libraries = "-L" CKPT_CUDA_LIBRARIES;
    std::cerr << "#$ TOP=" CKPT_CUDA_ROOT "\n"
              << "#$ INCLUDES=\"-I" CKPT_CUDA_ROOT
                 "/include\" \"-I" CKPT_CUDA_ROOT "/include/cccl\"\n"
              << "#$ LIBRARIES= " << libraries << "\n"
              << "#$ default -arch compute_" << DefaultArchitecture << "\n"
              << "#$ " CKPT_CLANG "++ " << libraries << " "
              << guardLibrary(lib, options.onHost, options.injects) << " ";
    if (options.onHost)
      std::cerr << lib / "libckpt_cuda_host.a" << " "
                << lib / "ckpt/libboost_context.a" << "\n";
    else
      std::cerr << "-lcudadevrt -lcudart_static\n";
  }

  Options options;
  fs::path prefix;
  Scratch scratch;
};

} // namespace

int main(int argc, char **argv) try {
  Arguments words(argv + 1, argv + argc);
  for (const std::string &word : words) {
    if (isOneOf(word, {"-h", "--help"}))
      return std::fputs(Help, stdout) < 0;
    // Build systems know the command line by nvcc's own words.
    if (isOneOf(word, {"-V", "--version"}))
      std::cout << "ckpt-nvcc " CKPT_VERSION ", in the place of\n"
                << std::flush;
    if (isOneOf(word, {"-V", "--version", "--list-gpu-code", "-code-ls",
                       "--list-gpu-arch", "-arch-ls"}))
      return run({CKPT_NVCC, word});
  }
  Build(words).run();
  return 0;
} catch (const Failed &failed) {
  return failed.status;
} catch (const std::exception &error) {
  std::fprintf(stderr, "ckpt-nvcc: error: %s\n", error.what());
  return 1;
}
