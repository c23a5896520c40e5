#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <limits>

#if defined(__unix__) || defined(__APPLE__)
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "covey/core/index.hpp"

namespace covey::detail {

/// The bytes that this process can have at most: the machine's, or its own or its container's
/// limit. Allocation alone cannot tell, since Linux promises memory that it does not have.
inline Index memory_limit() {
  Index limit = std::numeric_limits<Index>::max();
#if defined(__unix__) || defined(__APPLE__)
  const Index pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0) limit = pages * sysconf(_SC_PAGESIZE);
  rlimit own{};
  if (getrlimit(RLIMIT_AS, &own) == 0 && own.rlim_cur < static_cast<rlim_t>(limit)) {
    limit = static_cast<Index>(own.rlim_cur);
  }
#endif
#ifdef __linux__
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::FILE* file = std::fopen(path, "re");
    if (file == nullptr) continue;
    char text[32];
    const Index bytes = std::fgets(text, sizeof text, file) ? std::strtoll(text, nullptr, 10) : 0;
    if (bytes > 0) limit = std::min(limit, bytes);
    static_cast<void>(std::fclose(file));
  }
#endif
  return limit;
}

}  // namespace covey::detail
