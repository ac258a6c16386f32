// Under -fgpu-rdc, the device code of a program's objects is linked in a step
// of its own. The objects have nvcc's format, and nvcc takes that step.
#ifndef CKPT_TOOLS_DRIVER_DEVICE_LINK_H
#define CKPT_TOOLS_DRIVER_DEVICE_LINK_H

#include "job.h"
#include "scratch.h"

namespace ckpt::driver {

/// Returns the command that links the device code of the inputs of \p job into
/// the object \p output, or nothing if they have none that is relocatable.
Arguments deviceLinkCommand(const Job &job, const std::string &output);

/// If \p user links such code for a GPU, compiles its CUDA files by running
/// \p driver, takes that step, and changes \p user to link the results. Returns
/// an exit status.
int linkDeviceCode(Arguments &user, const std::string &driver,
                   Scratch &scratch);

} // namespace ckpt::driver

#endif
