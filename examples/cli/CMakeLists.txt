find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

# Most of a file's compile time goes to Eigen, so each library is compiled as one unit.
function(covey_add_program_library target)
  add_library(${target} STATIC ${ARGN})
  covey_configure_program(${target})
  target_include_directories(${target} PUBLIC .)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# The demo draws with this too.
covey_add_program_library(covey_plot text.cpp plot/chart.cpp plot/curves.cpp plot/scatter.cpp)
target_include_directories(covey_plot SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(covey_plot PRIVATE ${UTF8PROC_LIBRARY})

find_package(Threads REQUIRED)
file(GLOB input_sources CONFIGURE_DEPENDS input/*.cpp table/*.cpp)
covey_add_program_library(covey_input activity.cpp tuning.cpp ${input_sources})
target_link_libraries(covey_input PUBLIC covey_plot Threads::Threads)

if(NOT COVEY_BUILD_PROGRAM)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB output_sources CONFIGURE_DEPENDS output/*.cpp)
covey_add_program_library(covey_output model.cpp ${output_sources})
target_link_libraries(covey_output PUBLIC covey_input PRIVATE nlohmann_json::nlohmann_json)

file(GLOB method_sources CONFIGURE_DEPENDS methods/*.cpp)
covey_add_program(covey_program arguments.cpp main.cpp run.cpp ${method_sources})
target_link_libraries(covey_program PRIVATE covey_output CLI11::CLI11
  $<TARGET_NAME_IF_EXISTS:covey::opencl> $<TARGET_NAME_IF_EXISTS:covey::cuda>)
target_compile_definitions(covey_program PRIVATE COVEY_VERSION="${PROJECT_VERSION}")
set_target_properties(covey_program PROPERTIES
  OUTPUT_NAME covey RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Loading the shared C++ library takes longer than a small fit. The sanitizers need the shared one.
option(COVEY_STATIC_RUNTIME "Link the C++ library into the program, where there is a static one" ON)
if(COVEY_STATIC_RUNTIME AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  include(CheckLinkerFlag)
  set(static_runtime -static-libstdc++ -static-libgcc)
  check_linker_flag(CXX "${static_runtime}" COVEY_HAS_STATIC_RUNTIME)
  target_link_options(covey_program PRIVATE
    "$<$<BOOL:${COVEY_HAS_STATIC_RUNTIME}>:${static_runtime}>")
endif()

if(COVEY_INSTALL)
  install(TARGETS covey_program)
endif()
