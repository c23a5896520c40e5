#pragma once

#include "methods/methods.hpp"

namespace covey::cli {

struct Seconds {
  double reading = 0;
  double clustering = 0;
  double scoring = 0;
};

/// All that a command found, for the files and the summary.
struct Result {
  const Request& request;
  const Input& input;
  const Data& data;
  const Outcome& outcome;
  const Scores& scores;
  Seconds seconds;
};

/// Fails, before the fit, if `--output` could not add its column to this input.
void check_label_column(const Input& input, const OutputRequest& output);

/// Writes each file that the request names.
void write_files(const Result& result);

std::string text_summary(const Result& result);
std::string json_summary(const Result& result);

}  // namespace covey::cli
