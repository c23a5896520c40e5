#pragma once

#include <atomic>
#include <covey/core/parallel.hpp>
#include <exception>
#include <mutex>

namespace covey::cli {

/// `parallel_for` over the parts of a file. Of several faults it throws that of the first part, so
/// that the message does not depend on the threads.
inline void read_parts(Index parts, int threads, detail::FunctionRef<void(Index, int)> read) {
  std::mutex mutex;
  std::atomic<Index> first_faulty = parts;
  std::exception_ptr fault;
  detail::parallel_for(parts, threads, [&](Index part, int worker) {
    try {
      if (part < first_faulty) read(part, worker);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (part > first_faulty) return;
      first_faulty = part;
      fault = std::current_exception();
    }
  });
  if (fault) std::rethrow_exception(fault);
}

}  // namespace covey::cli
