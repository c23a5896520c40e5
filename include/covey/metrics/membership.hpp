#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "covey/data/dataset.hpp"
#include "covey/metrics/numbering.hpp"

namespace covey::detail {

/// The clusters that some labels make of a dataset's rows.
template <class L>
struct Membership {
  std::vector<L> labels;  ///< of each cluster, ascending
  Labels numbers;         ///< each row's cluster, or `noise` for a row that is left out
};

/// Leaves out noise and rows of weight 0, and so the clusters that have no other rows.
template <Scalar T, class L>
Membership<L> find_membership(const Dataset<T>& data, std::span<const L> labels) {
  require(std::ssize(labels) == data.rows(), "labels has ", labels.size(), " values for ",
          data.rows(), " rows");
  const Numbering<L> numbering(labels, data.threads());
  Membership<L> membership = {{}, numbering.encode(data.threads())};

  std::vector<char> has_weight(numbering.size(), data.weights().empty());
  for (Index row = 0; row < std::ssize(data.weights()); ++row) {
    if (data.weight(row) > 0) has_weight[membership.numbers[row]] = true;
  }
  Labels renumbered(numbering.size(), noise);
  for (Index number = 0; number < numbering.size(); ++number) {
    const L label = numbering.values()[number];
    const bool is_noise = std::is_signed_v<L> && label == static_cast<L>(noise);
    if (is_noise || !has_weight[number]) continue;
    renumbered[number] = static_cast<Label>(membership.labels.size());
    membership.labels.push_back(label);
  }
  parallel_blocks(data.rows(), 4096, data.threads(), [&](Range range, int) {
    for (Index row = range.first; row < range.last; ++row) {
      Label& number = membership.numbers[row];
      number = data.weight(row) > 0 ? renumbered[number] : noise;
    }
  });
  return membership;
}

}  // namespace covey::detail
