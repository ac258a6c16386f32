# pragma/ is a library of its own, which the top level adds.
target_sources(CkptPasses PRIVATE
  analysis/device_module.cpp
  analysis/divergence.cpp
  analysis/footprint.cpp
  analysis/formulas.cpp
  analysis/kernel_writes.cpp
  analysis/operation.cpp
  analysis/pointer_origins.cpp
  analysis/source_types.cpp
  analysis/tag.cpp
  analysis/uniformity.cpp
  analysis/variation.cpp
  cloning.cpp
  guard/apply_plan.cpp
  guard/descriptions.cpp
  guard/guarded_launch.cpp
  guard/kernel_table.cpp
  guard/plan.cpp
  guard/pragma_check.cpp
  guard/pragma_site.cpp
  guard/redundant.cpp
  guard/section.cpp
  guard/warnings.cpp
  host/census.cpp
  host/children.cpp
  host/entry.cpp
  host/executor.cpp
  host/memory_spaces.cpp
  host/retarget.cpp
  host/unmask.cpp
  host/waits.cpp
  inject/inject.cpp
  inject/sites.cpp
  inject/work.cpp
  log/clone.cpp
  log/fusion.cpp
  log/handovers.cpp
  log/hazards.cpp
  log/kernel_log.cpp
  log/lanes.cpp
  log/survey.cpp
  printers.cpp
  ptx/arithmetic.cpp
  ptx/effects.cpp
  ptx/lift.cpp
  ptx/lifter.cpp
  ptx/syntax.cpp
  uniformity_report.cpp)

file(CONFIGURE OUTPUT inject/toolkit.inc CONTENT "\"@CKPT_CUDA_ROOT@/\"\n" @ONLY)
target_include_directories(CkptPasses PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
