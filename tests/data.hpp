#pragma once

#include <filesystem>
#include <string>

#include "catch.hpp"

namespace covey::test {

/// Whether COVEY_DATA_DIR names the folder of real data sets.
bool has_data();

/// The path of a file in that folder. Where only NAME.gz exists, as for "mnist.npy", it is
/// unpacked into the build folder once.
std::filesystem::path data_file(const std::string& name);

}  // namespace covey::test

/// Opens a test that calls data_file. CTest sees the message and reports the test as skipped.
#define SKIP_WITHOUT_DATA()            \
  do {                                 \
    if (!::covey::test::has_data()) {  \
      WARN("COVEY_DATA_DIR is unset"); \
      return;                          \
    }                                  \
  } while (false)
