#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include "covey/core/index.hpp"

namespace covey::detail {

/// A cluster that a row may join. The cost is the row's weighted squared distance to the centroid.
/// With the cluster's price added, it is the priced cost.
struct [[gnu::packed, gnu::aligned(4)]] Candidate {
  double cost;
  Label label;
};

/// The few clusters that one row chooses among. The first is the one that it is in.
class Shortlist {
 public:
  /// How many of the row's cheapest clusters a search lists.
  static constexpr int wanted = 5;

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Candidate* begin() { return spilled_ ? spilled_.get() : local_; }
  [[nodiscard]] const Candidate* begin() const { return spilled_ ? spilled_.get() : local_; }
  [[nodiscard]] Candidate* end() { return begin() + size_; }
  [[nodiscard]] const Candidate* end() const { return begin() + size_; }
  /// Before the first search there is none, and it reads as one of cost 0.
  [[nodiscard]] Candidate own() const { return *begin(); }
  [[nodiscard]] std::span<const Candidate> others() const { return {begin() + 1, end()}; }

  /// The candidate with a label, or `end()`.
  [[nodiscard]] Candidate* find(Label label) {
    Candidate* found = begin();
    while (found != end() && found->label != label) ++found;
    return found;
  }

  void add(Candidate candidate) {
    if (size_ == capacity_) grow();
    begin()[size_++] = candidate;
  }

  void join(Candidate* candidate) { std::swap(*begin(), *candidate); }

  /// Forgets the other clusters whose priced costs are above `most`.
  void keep_up_to(double most, const double* prices) {
    Candidate* kept = begin() + 1;
    for (const Candidate* other = kept; other < end(); ++other) {
      *kept = *other;
      kept += kept->cost + prices[kept->label] <= most ? 1 : 0;
    }
    size_ = std::min(size_, static_cast<int>(kept - begin()));
    if (!spilled_ || size_ > local_capacity) return;
    std::copy_n(begin(), size_, local_);
    spilled_.reset();
    capacity_ = local_capacity;
  }

  /// No cluster that is not listed has a lower priced cost.
  double floor = -std::numeric_limits<double>::infinity();
  /// Positive, and below 2.
  double weight = 1;

 private:
  static constexpr int local_capacity = 8;  // fills two cache lines

  [[gnu::noinline]] void grow() {
    capacity_ *= 2;
    std::unique_ptr<Candidate[]> larger(new Candidate[capacity_]);
    std::copy_n(begin(), size_, larger.get());
    spilled_ = std::move(larger);
  }

  std::unique_ptr<Candidate[]> spilled_;
  int size_ = 0;
  int capacity_ = local_capacity;
  Candidate local_[local_capacity] = {};
};

}  // namespace covey::detail
