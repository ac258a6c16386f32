#include "scheme.h"

#include "error.h"

namespace ckpt::gpu::detail {

Progress Scheme::fetchProgress(Stream stream) const {
  // A copy to memory that is not pinned may wait for other streams too.
  Mailbox mailbox = takeMailbox();
  check(cudaMemcpyAsync(mailbox.get(), progress(), sizeof(Progress),
                        cudaMemcpyDeviceToHost, stream),
        "finish the guarded work");
  check(cudaStreamSynchronize(stream), "finish the guarded work");
  return *mailbox;
}

} // namespace ckpt::gpu::detail
