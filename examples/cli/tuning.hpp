#pragma once

// Settings of the whole process, which a library must leave to its program. They change only the
// time, so a refusal is ignored, and they do nothing except on Linux.

#include <string>

namespace covey::cli {

/// Puts the first part of the heap on huge pages, and keeps what is freed there. Otherwise a job of
/// a few megabytes spends a sixth of its time on page faults.
void prepare_heap();

/// If the file is large enough to occupy every core, starts OpenMP's threads on a core each. A
/// scheduler may otherwise put a new thread on the core of its parent, where each spins through
/// whole time slices while it waits for the other. No thread stays bound.
void spread_threads(int requested, const std::string& path);

}  // namespace covey::cli
