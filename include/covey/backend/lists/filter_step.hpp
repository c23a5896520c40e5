#pragma once

#include <utility>
#include <vector>

#include "covey/backend/concept.hpp"
#include "covey/backend/lists/list_search.hpp"
#include "covey/tree/kd_tree.hpp"

namespace covey::detail {

/// The kd-tree step for large clusters (Kanungo et al., 2002). The list of centroids is filtered
/// down a tree over the points, each subtree on a thread. A candidate is dropped when another is
/// nearer to the whole box, so most points are labelled a node at a time.
template <Scalar T>
class FilterStep {
 public:
  explicit FilterStep(Problem<T>& problem)
      : data_(problem.data()),
        tree_(problem.tree()),
        search_(problem, tree_.points()),
        labels_(data_.rows(), noise),
        owners_(tree_.node_limit()),
        lists_(data_.threads()) {}

  StepReport assign(const Matrix<T>& centroids, Partition<T>& partition) {
    if (partition.is_blank()) {
      labels_.fill(noise);
      owners_.fill(noise);
    }
    const simd::Columns all = search_.start(centroids, partition.is_blank());
    parallel_for(std::ssize(tree_.subtrees()), data_.threads(), [&](Index task, int worker) {
      partition.write(
          worker, [&](Writer& writer) { filter(tree_.subtrees()[task], all, 0, writer, worker); });
    });
    return {Algorithm::kd_tree, search_.take_distance_count()};
  }

 private:
  using Writer = typename Partition<T>::Writer;

  void filter(KdTree::Node node, simd::Columns inherited, std::size_t depth, Writer& writer,
              int worker) {
    std::vector<ColumnSet>& lists = lists_[worker];
    if (lists.size() == depth) lists.emplace_back();
    simd::Columns list = lists[depth].make_room(inherited.count, inherited.dims);
    list.count = data_.kernels().lists.keep_undominated(inherited, tree_.box(node),
                                                        list_margin(list.dims), list);
    search_.count_distances(inherited.count, worker);

    const Label owner = std::exchange(owners_[node], list.count == 1 ? list.ids[0] : noise);
    if (list.count == 1) {
      if (owner != list.ids[0]) label_all(tree_.range(node), list.ids[0], writer);
    } else if (tree_.is_leaf(node)) {
      search_.label(tree_.range(node), list, labels_.data(), worker,
                    [&](Index position, Label label) { set(position, label, writer); });
    } else {
      for (const KdTree::Node child : tree_.children(node)) {
        if (owner != noise) owners_[child] = owner;
        filter(child, list, depth + 1, writer, worker);
      }
    }
  }

  void label_all(Range range, Label label, Writer& writer) {
    for (Index position = range.first; position < range.last; ++position) {
      if (labels_[position] != label) set(position, label, writer);
    }
  }

  void set(Index position, Label label, Writer& writer) {
    labels_[position] = label;
    writer.set(tree_.points().ids[position], label);
  }

  const Dataset<T>& data_;
  const KdTree& tree_;
  ListSearch<T> search_;
  Buffer<Label> labels_;  // by position
  Buffer<Label> owners_;  // the label of all of a node's points, if it was given to them as one
  PerWorker<std::vector<ColumnSet>> lists_;  // by depth
};

}  // namespace covey::detail
