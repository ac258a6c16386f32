// A process may hold several copies of the runtime: the executable's,
// libckpt.so, and any that a library has linked statically. They act as one if
// the loader binds all references to the same copy. A version script,
// --exclude-libs, -Bsymbolic, RTLD_LOCAL, RTLD_DEEPBIND or dlmopen can prevent
// that, and a region would then miss what the other copy was told.
#ifndef CKPT_RUNTIME_REGIONS_IMAGE_COPIES_H
#define CKPT_RUNTIME_REGIONS_IMAGE_COPIES_H

namespace ckpt::rt {

/// Says that code which was built with ckpt calls this copy.
[[gnu::visibility("hidden")]] void noteImage();

/// Says that a region uses this copy. Aborts with a message, now or as a later
/// library loads, if some other code would call another.
[[gnu::visibility("hidden")]] void claimProcess();

} // namespace ckpt::rt

#endif
