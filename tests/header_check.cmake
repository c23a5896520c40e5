# The target header_check compiles each header alone, and links all of them with a file that has
# every header. A missing include fails the first step, and a missing `inline` the second.
set(include_folder ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${include_folder} ${include_folder}/*.hpp)
set(libraries)
foreach(part IN ITEMS mpi opencl cuda)
  if(TARGET covey::${part})
    list(APPEND libraries covey::${part})
  else()
    list(FILTER headers EXCLUDE REGEX /${part})
  endif()
endforeach()

set(sources)
set(every_include)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cpp)
  string(APPEND every_include "#include <${header}>\n")
endforeach()
file(CONFIGURE OUTPUT every_header.cpp CONTENT "${every_include}\nint main() {}\n")

covey_add_program(header_check EXCLUDE_FROM_ALL
  ${CMAKE_CURRENT_BINARY_DIR}/every_header.cpp ${sources})
set_target_properties(header_check PROPERTIES UNITY_BUILD OFF)
target_compile_options(header_check PRIVATE -O0)
target_link_libraries(header_check PRIVATE ${libraries})
