add_library(covey_features STATIC soundness/centroid_features.cpp
  soundness/density_and_metric_features.cpp soundness/inputs.cpp)
covey_configure_program(covey_features)
covey_share_instances(covey_features)

target_sources(soundness_tests PRIVATE soundness/allocations.cpp)
target_link_libraries(soundness_tests PRIVATE covey_features)
target_link_options(soundness_tests PRIVATE LINKER:--wrap=malloc,--wrap=_Znwm)

covey_add_program(covey_digests EXCLUDE_FROM_ALL soundness/digests.cpp)
target_link_libraries(covey_digests PRIVATE covey_features covey_test_support)

covey_add_program(covey_planted_race EXCLUDE_FROM_ALL soundness/planted_race.cpp)
