// The passes that work on the host side of a CUDA file need to see its device
// side, which Clang keeps apart. So each file is first compiled to device IR.
// For a GPU, Clang then compiles both sides as usual. For the host executor it
// compiles only the host side, and the plugin links the device IR into that.

#include "gpu.h"

#include "link_inputs.h"

#include <stdexcept>

namespace ckpt::driver {

namespace fs = std::filesystem;

static const fs::path CudaRuntime = CKPT_CUDA_LIBRARIES "/libcudart_static.a";

static Arguments toDeviceIR(const std::string &source, const std::string &gpu,
                            const std::string &output) {
  return {"--cuda-gpu-arch=" + gpu, "--cuda-device-only", "-Qunused-arguments",
          "-D__CKPT__", "-w", "-O2", "-gline-tables-only",
          "-fno-discard-value-names",
          // Only this has the types that pointers point to.
          "-Xclang", "-debug-info-kind=limited",
          // A loop that is partly unrolled hides its footprint.
          "-mllvm", "-unroll-runtime=false", "-mllvm",
          "-unroll-allow-partial=false",
          // Without libdevice, Clang does not look up the version.
          "-nocudalib", "-Xclang", "-target-sdk-version=12.0", "-c",
          "-emit-llvm", "-x", "cuda", source, "-o", output};
}

bool Gpu::take(const std::string &option) {
  hasPlan |= after("--ckpt-plan=", option).has_value();
  takesCensus |= option == "--ckpt-census";
  if (option == "--ckpt-inject") {
    isChosen = injects = true;
    return true;
  }
  if (std::optional<std::string> scope = after("--ckpt-log=", option)) {
    if (!isOneOf(*scope, {"guarded", "all", "none"}))
      throw std::runtime_error("unknown value '" + *scope +
                               "' in --ckpt-log; give guarded, all or none");
    logged = *scope;
    return true;
  }
  std::optional<std::string> name = after("--ckpt-gpu=", option);
  if (!name)
    return false;
  if (!isOneOf(*name, {"cuda", "host"}))
    throw std::runtime_error("unknown back end '" + *name +
                             "' in --ckpt-gpu; give cuda or host");
  onHost = name == "host";
  isChosen = true;
  return true;
}

std::string Gpu::kernelsToLog() const {
  // A census is of the program's own code.
  if (takesCensus)
    return "none";
  // A plan may name any kernel, and a campaign times each under a guard.
  return logged == "guarded" && (hasPlan || injects) ? "all" : logged;
}

Arguments Gpu::languageArguments(const Job &job) const {
  if (std::string_view(CKPT_CUDA_LIBRARIES).empty())
    throw std::runtime_error("cannot compile '" + job.cudaSources().front() +
                             "': ckpt was built " CKPT_WHY_NO_CUDA);
  Arguments arguments = forHeadersUnder(lib.parent_path());
  arguments.emplace_back("-Wno-unknown-cuda-version");
  if (fs::exists(CKPT_CUDA_ROOT))
    append(arguments, {"--cuda-path=" CKPT_CUDA_ROOT, "-idirafter",
                       CKPT_CUDA_ROOT "/include/cccl"});
  if (fs::path pragma = lib / "libCkptPragma.so"; fs::exists(pragma))
    append(arguments,
           {"-fplugin=" + pragma.native(), "-D__CKPT_PRAGMA_REDUNDANT__",
            "-include", "ckpt/redundant.h", "-include", "ckpt/nvcc_dialect.h"});
  else // Otherwise a launch would silently go unguarded.
    arguments.emplace_back("-Wunknown-pragmas");
  if (onHost)
    arguments.emplace_back("-DCKPT_GPU_HOST=1");
  return arguments;
}

std::vector<Arguments> Gpu::prepare(const Job &job, Scratch &scratch,
                                    Arguments &added, Arguments &user) const {
  if (onHost)
    user.erase(std::remove_if(user.begin(), user.end(),
                              [](const std::string &word) {
                                return isOneOf(word, {"-lcuda", "-lcudart",
                                                      "-lcudart_static",
                                                      "-lcudadevrt", "-lcublas",
                                                      "-lcublasLt"});
                              }),
               user.end());
  // A file of C or C++ may launch kernels too.
  if (fs::path support = lib / "ckpt/inject-device.bc";
      injects && fs::exists(support))
    append(added, pluginOption("-ckpt-inject=" + support.native()));
  if (job.cudaSources().empty())
    return {};

  if (fs::path support = lib / "ckpt/log-device.bc"; fs::exists(support))
    append(added, pluginOption("-ckpt-log-support=" + support.native()));
  append(added, pluginOption("-ckpt-log=" + kernelsToLog()));

  Arguments common = languageArguments(job);
  // Both compilations must give the same names to internal kernels.
  common.emplace_back("-fuse-cuid=none");
  // Lanes commonly give a shuffle a value that only one of them has set. Clang
  // would take that to mean that all lanes are that one.
  append(common, {"-Xclang", "-no-enable-noundef-analysis"});
  // A kernel and its injectable copy must round alike, so the front end, and
  // not the back end, chooses which operations to fuse.
  if (injects)
    common.emplace_back("-ffp-contract=on");
  if (job.compilesSeparately()) { // See device_link.h.
    common.emplace_back("--no-offload-new-driver");
    append(added, pluginOption("-ckpt-separable"));
  }
  Arguments gpus = job.gpus().empty()
                       ? Arguments{std::string("sm_") + DefaultArchitecture}
                       : job.gpus();
  if (onHost)
    gpus = {gpus.back()};
  append(added, common);
  added.push_back("--cuda-gpu-arch=" + gpus.back());
  if (onHost) {
    // Clang registers kernels only if it is given a binary to embed.
    append(added, {"--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary",
                   "-Xclang", "/dev/null"});
    append(added, pluginOption("-ckpt-host-executor=" + lib.native()));
    append(added, pluginOption("-ckpt-cuda-runtime=" + CudaRuntime.native()));
  } else {
    added.emplace_back("--cuda-include-ptx=all");
    if (injects) // Outcomes are counted by source line.
      append(added, {"-Xarch_device", "-gline-directives-only"});
  }
  if (!job.generatesCode())
    return {};

  std::vector<Arguments> commands;
  for (const std::string &source : job.cudaSources()) {
    if (source == "-")
      throw std::runtime_error("a CUDA file is compiled twice, so it cannot "
                               "come from standard input");
    for (const std::string &gpu : gpus) {
      std::string ir = scratch.newPath();
      Arguments &command = commands.emplace_back(common);
      append(command, job.sourceOptions());
      append(command, toDeviceIR(source, gpu, ir));
      append(added, pluginOption("-ckpt-device-ir=" + ir));
    }
  }
  return commands;
}

/// Whether some input has kernels, uses the guard, or includes CUDA's header.
static bool linksCudaCode(const Job &job) {
  std::vector<fs::path> inputs = ownInputs(job);
  return !job.cudaSources().empty() ||
         std::any_of(inputs.begin(), inputs.end(), [](const fs::path &input) {
           return mentions(input, {"__cudaRegister", "__ckpt_gpu", "ckpt3gpu",
                                   "ckpt/gpu.hpp", "cuda_runtime.h",
                                   "cuda_runtime_api.h"});
         });
}

Arguments Gpu::libraries(const Job &job) const {
  // Otherwise a probe for a function of CUDA would find it.
  if (!isChosen && !linksCudaCode(job))
    return {};
  Arguments words = {guardLibrary(lib, onHost, injects)};
  if (injects && !fs::exists(words.front()))
    throw std::runtime_error("--ckpt-inject needs " + words.front() +
                             ", which is built only with a CUDA toolkit");
  if (onHost) {
    if (fs::path census = lib / "libckpt_census.a"; fs::exists(census))
      words.push_back(census);
    // A process must have one executor. An executable holds all of it and
    // exports it, which overrides the copy that shared libraries bring.
    if (job.makesSharedLibrary())
      append(words, {lib / "libckpt_cuda_host.so", "-rpath", lib});
    else
      append(words,
             {"--push-state", "--whole-archive", lib / "libckpt_cuda_host.a",
              "--pop-state", "--dynamic-list", lib / "ckpt/host_exports.list",
              lib / "ckpt/libboost_context.a", "-lstdc++", "-lm"});
  } else if (fs::exists(words.front()) && fs::exists(CudaRuntime)) {
    words.push_back(CudaRuntime);
  } else {
    return {};
  }
  if (injects)
    append(words, {"--undefined=__ckpt_inject_add_kernel", "-lstdc++"});
  Arguments arguments = forLinker(words);
  if (!onHost)
    append(arguments,
           {"-L" CKPT_CUDA_LIBRARIES, "-L" CKPT_CUDA_LIBRARIES "/stubs"});
  return arguments;
}

} // namespace ckpt::driver
