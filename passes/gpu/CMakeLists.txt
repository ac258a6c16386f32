target_sources(CkptPasses PRIVATE
  device_module.cpp
  guarded_launch.cpp
  kernel_table.cpp
  kernel_writes.cpp
  pointer_origins.cpp
  pragma_check.cpp
  pragma_site.cpp
  redundant.cpp)
