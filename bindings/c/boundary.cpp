#include "boundary.hpp"

#include <cstdio>
#include <new>
#include <stdexcept>

namespace covey::c {
namespace {

// A fixed size, so that running out of memory can be reported too.
thread_local char last_error[512];

covey_status failed(covey_status status, const char* message) {
  static_cast<void>(std::snprintf(last_error, sizeof last_error, "%s", message));
  return status;
}

}  // namespace

covey_status guarded(detail::FunctionRef<void()> call) noexcept {
  try {
    call();
    last_error[0] = '\0';
    return COVEY_OK;
  } catch (const std::invalid_argument& error) {
    return failed(COVEY_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return failed(COVEY_OUT_OF_MEMORY, "covey: out of memory");
  } catch (const std::exception& error) {
    return failed(COVEY_OTHER_ERROR, error.what());
  } catch (...) {
    return failed(COVEY_OTHER_ERROR, "covey: an unknown error");
  }
}

}  // namespace covey::c

const char* covey_last_error() { return covey::c::last_error; }
