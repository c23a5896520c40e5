#pragma once

#include "request.hpp"

namespace covey::cli {

enum ExitStatus { success = 0, failure = 1, bad_usage = 2, interrupted = 130 };

/// Reads, clusters, scores, writes the files and prints the summary.
ExitStatus run_command(Request request);

}  // namespace covey::cli
