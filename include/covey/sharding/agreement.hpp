#pragma once

// What all shards must have in common: their options, and the calls to `on_progress`.

#include <cstdint>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "covey/kmeans/options.hpp"
#include "covey/sharding/checkpoint.hpp"
#include "covey/sharding/options.hpp"
#include "covey/sharding/team.hpp"

namespace covey::detail {

/// Refuses a fit that differs from the first shard's in anything that shapes the result. The back
/// end, `algorithm` and `threads` do not. `start` is empty for a seeded fit.
template <Scalar T>
void require_same_settings(Team& team, const KMeansOptions& options, const Sharding& sharding,
                           const Matrix<T>& start) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);  // or a lack of memory would only cut the text short
  text.imbue(std::locale::classic());
  text.precision(17);
  const auto put = [&](const char* name, auto value) { text << name << " is " << value << '\n'; };
  put("the scalar type", sizeof(T) == 4 ? "float" : "double");
  put("clusters", options.clusters);
  put("max_iterations", options.max_iterations);
  put("tolerance", options.tolerance);
  put("stop_rule", static_cast<int>(options.stop_rule));
  put("seed", options.seed);
  put("restarts", options.restarts);
  put("seeding", static_cast<int>(options.seeding));
  put("metric", name(options.metric));
  put("strategy", name(sharding.strategy));
  put("first_iterations", sharding.first_iterations);
  put("regroup", sharding.regroup);
  put("vq.epochs", sharding.vq.epochs);
  put("vq.period", sharding.vq.period);
  put("vq.step", sharding.vq.step ? "given" : "empty");
  put("the call", start.size() > 0 ? "fit_from" : "fit");
  put("the checksum of start", Digest().add(start.data(), start.size()).value());

  const std::string own = text.str();
  const auto first = team.from_first([&] { return std::vector<char>(own.begin(), own.end()); });
  std::istringstream own_lines(own);
  std::istringstream first_lines(std::string(first.begin(), first.end()));
  own_lines.exceptions(std::ios::badbit);
  first_lines.exceptions(std::ios::badbit);
  for (std::string a, b; std::getline(own_lines, a) && std::getline(first_lines, b);) {
    require(a == b, "shard 0 says that ", b, ", but ", a);
  }
}

/// Calls this shard's callback, if it has one, in step with the other shards. Any of them may ask
/// for the SSE, which all must then compute, and any may cancel the fit for all.
inline bool report_together(Team& team, const std::function<bool(const Progress&)>& on_progress,
                            const Progress& progress) {
  bool is_known = false;
  double sse = 0;
  // Each shard votes once on whether the SSE is needed: when its callback asks, or else after it.
  const auto vote = [&](bool asks) {
    if (!is_known && team.any(asks)) sse = progress.sse();
    is_known = true;
    return sse;
  };
  const bool goes_on = !on_progress || on_progress({progress.restart, progress.iteration,
                                                    [&] { return vote(true); }});
  vote(false);
  return !team.any(!goes_on);
}

}  // namespace covey::detail
