#include "device_link.h"

#include "link_inputs.h"
#include "process.h"
#include "response_files.h"

#include <fstream>
#include <set>

namespace ckpt::driver {

namespace fs = std::filesystem;

/// Returns whether the object or archive has relocatable device code, and adds
/// the GPUs that it is for. A search of its bytes finds the section's name, and
/// the options that ptxas notes.
static bool scan(const fs::path &path, std::set<std::string> &gpus) {
  if (!isOneOf(path.extension().native(), {".o", ".a"}))
    return false;
  std::ostringstream copy;
  copy << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string bytes = copy.str(), note = "-arch sm_";
  if (bytes.find("__nv_relfatbin") == std::string::npos)
    return false;
  for (size_t at = 0; (at = bytes.find(note, at)) != std::string::npos;) {
    at += note.size();
    gpus.insert(bytes.substr(at, bytes.find(' ', at) - at));
  }
  return true;
}

Arguments deviceLinkCommand(const Job &job, const std::string &output) {
  std::set<std::string> gpus;
  Arguments inputs;
  for (const fs::path &input : ownInputs(job))
    // nvcc adds this library itself.
    if (input.filename() != "libcudadevrt.a" && scan(input, gpus))
      inputs.push_back(input);
  if (inputs.empty())
    return {};
  if (gpus.empty())
    for (const std::string &gpu : job.gpus())
      gpus.insert(gpu.substr(gpu.find('_') + 1));
  Arguments command = {
      CKPT_NVCC,          "-dlink", "-Wno-deprecated-gpu-targets",
      "-Xcompiler=-fPIC", "-o",     output};
  for (const std::string &gpu : gpus)
    command.push_back(
        ("-gencode=arch=compute_" + gpu).append(",code=sm_" + gpu));
  append(command, inputs);
  return command;
}

int linkDeviceCode(Arguments &user, const std::string &driver,
                   Scratch &scratch) {
  if (!contains(expandResponseFiles(user), "-fgpu-rdc") ||
      contains(user, "--ckpt-gpu=host"))
    return 0;
  Job job(user);
  if (!job.links() || !job.compilesSeparately())
    return 0;
  user = expandResponseFiles(user);
  // To Clang's link, the option would ask for its own kind of device link.
  user.erase(std::remove(user.begin(), user.end(), "-fgpu-rdc"), user.end());
  for (const std::string &source : job.cudaSources()) {
    std::string object = scratch.newPath() + ".o";
    Arguments command = {driver, "-Qunused-arguments"};
    append(command, job.sourceOptions());
    for (const std::string &gpu : job.gpus())
      command.push_back("--cuda-gpu-arch=" + gpu);
    std::copy_if(user.begin(), user.end(), std::back_inserter(command),
                 [](const std::string &word) {
                   return after("-R", word) || after("--ckpt-", word);
                 });
    append(command, {"-c", "-x", "cuda", source, "-o", object});
    if (int status = run(command))
      return status;
    auto at = user.erase(std::find(user.begin(), user.end(), source));
    user.insert(at, {"-x", "none", object});
  }
  user.emplace_back("-Qunused-arguments");
  std::string linked = scratch.newPath() + ".o";
  Arguments command = deviceLinkCommand(Job(user), linked);
  // With -fopenmp and no CUDA source, these would ask for OpenMP's offloading.
  user.erase(std::remove_if(user.begin(), user.end(),
                            [](const std::string &word) {
                              return after("--offload-arch=", word) ||
                                     after("--cuda-gpu-arch=", word);
                            }),
             user.end());
  if (command.empty())
    return 0;
  append(user, {"-x", "none", linked, "-lcudadevrt"});
  return run(command);
}

} // namespace ckpt::driver
