target_sources(ckpt-tool PRIVATE
  campaign.cpp
  inject.cpp
  journal.cpp
  mirror.cpp
  process.cpp
  results.cpp
  results_json.cpp
  runner.cpp
  survey.cpp
  trial.cpp
  ../support/units.cpp)
