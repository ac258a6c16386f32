target_sources(CkptPasses PRIVATE
  apply_plan.cpp
  descriptions.cpp
  device_module.cpp
  guarded_launch.cpp
  kernel_table.cpp
  kernel_writes.cpp
  plan.cpp
  pointer_origins.cpp
  pragma_check.cpp
  pragma_site.cpp
  redundant.cpp)
