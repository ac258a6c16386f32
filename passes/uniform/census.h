#ifndef CKPT_PASSES_UNIFORM_CENSUS_H
#define CKPT_PASSES_UNIFORM_CENSUS_H

namespace ckpt {

/// Whether this is a build with --ckpt-census.
bool takesCensus();

} // namespace ckpt

#endif
