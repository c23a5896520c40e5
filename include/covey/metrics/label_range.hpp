#pragma once

#include <concepts>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>

namespace covey {
namespace detail {

template <class R>
using LabelOf = std::remove_cvref_t<decltype(*std::data(std::declval<const R&>()))>;

/// An Eigen matrix, or a row of one, has `data()` and `size()` without being one run of elements.
template <class R>
constexpr bool is_one_run() {
  if constexpr (requires { R::InnerStrideAtCompileTime; }) {
    return R::IsVectorAtCompileTime && R::InnerStrideAtCompileTime == 1;
  } else {
    return true;
  }
}

template <class R>
std::span<const LabelOf<R>> label_span(const R& labels) {
  return {std::data(labels), static_cast<std::size_t>(std::size(labels))};
}

}  // namespace detail

/// Integers that lie side by side in memory: a vector, array, span or Eigen vector.
template <class R>
concept LabelRange = std::integral<detail::LabelOf<R>> && detail::is_one_run<R>() &&
    requires(const R& labels) {
  std::size(labels);
};

}  // namespace covey
