! The body of a module for reals of the kind wp, whose C functions end in `suffix`.

private
public :: covey_kmeans, covey_choose_k, covey_predict, covey_summarize, covey_dbscan, covey_optics

interface covey_kmeans
  module procedure kmeans
end interface
interface covey_choose_k
  module procedure choose_k
end interface
interface covey_predict
  module procedure predict
end interface
interface covey_summarize
  module procedure summarize
end interface
interface covey_dbscan
  module procedure dbscan
end interface
interface covey_optics
  module procedure optics
end interface

! Optional arrays go as addresses. An absent argument reaches C as a null pointer.
abstract interface
  function kmeans_call(x, n, d, weights, k, start, options, centroids, labels, report) &
    result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    real(wp), intent(in) :: x(*)
    type(c_ptr), value :: weights, start, labels
    type(covey_kmeans_options), intent(in) :: options
    real(wp), intent(out) :: centroids(*)
    type(covey_kmeans_report), intent(out), optional :: report
  end function

  function choose_k_call(x, n, d, weights, least, most, criterion, options, candidates, clusters, &
                         centroids, labels) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, least, most
    integer(c_int32_t), value :: criterion
    real(wp), intent(in) :: x(*)
    type(c_ptr), value :: weights, candidates, centroids, labels
    type(covey_kmeans_options), intent(in) :: options
    integer(c_int64_t), intent(out) :: clusters
  end function

  function predict_call(x, n, d, centroids, k, options, labels) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    real(wp), intent(in) :: x(*), centroids(*)
    type(covey_kmeans_options), intent(in) :: options
    integer(c_int32_t), intent(out) :: labels(*)
  end function

  function summarize_call(x, n, d, weights, labels, first_label, k, options, means, &
                          cluster_weights, sse) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    integer(c_int32_t), value :: first_label
    type(covey_kmeans_options), intent(in) :: options
    real(wp), intent(in) :: x(*)
    type(c_ptr), value :: weights, cluster_weights, sse
    integer(c_int32_t), intent(in) :: labels(*)
    real(c_double), intent(out) :: means(*)
  end function

  function dbscan_call(x, n, d, weights, eps, options, labels, is_core, clusters) &
    result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d
    real(c_double), value :: eps
    real(wp), intent(in) :: x(*)
    type(c_ptr), value :: weights, is_core
    type(covey_density_options), intent(in) :: options
    integer(c_int32_t), intent(out) :: labels(*)
    integer(c_int64_t), intent(out), optional :: clusters
  end function

  function optics_call(x, n, d, options, order, reachability, core_distance, predecessor, &
                       labels, clusters) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d
    real(wp), intent(in) :: x(*)
    type(c_ptr), value :: order, predecessor, labels, reachability, core_distance
    type(covey_density_options), intent(in) :: options
    integer(c_int64_t), intent(out), optional :: clusters
  end function
end interface

procedure(kmeans_call), bind(c, name='covey_kmeans'//suffix) :: c_kmeans
procedure(choose_k_call), bind(c, name='covey_choose_k'//suffix) :: c_choose_k
procedure(predict_call), bind(c, name='covey_predict_with'//suffix) :: c_predict
procedure(summarize_call), bind(c, name='covey_summarize_with'//suffix) :: c_summarize
procedure(dbscan_call), bind(c, name='covey_dbscan'//suffix) :: c_dbscan
procedure(optics_call), bind(c, name='covey_optics'//suffix) :: c_optics

contains

!> Exact k-means, into as many clusters as centroids(d, k) has columns.
recursive subroutine kmeans(x, centroids, labels, weights, start, options, report, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  real(wp), contiguous, intent(out) :: centroids(:, :)
  integer(c_int32_t), contiguous, target, intent(out), optional :: labels(:)
  real(wp), contiguous, target, intent(in), optional :: weights(:), start(:, :)
  type(covey_kmeans_options), intent(in), optional :: options
  type(covey_kmeans_report), intent(out), optional :: report
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(buffer) :: c_labels, c_weights, c_start
  type(covey_kmeans_options) :: given
  integer(c_int64_t) :: d, n, k

  given = covey_kmeans_defaults()
  if (present(options)) given = options
  call measure(shape(x, c_int64_t), given%layout, d, n)
  k = size(centroids, 2, c_int64_t)
  call expect_shape(result, 'centroids', centroids, [d, k])
  if (present(labels)) call lend(result, 'labels', labels, [n], c_labels)
  if (present(weights)) call lend(result, 'weights', weights, [n], c_weights)
  if (present(start)) call lend(result, 'start', start, [d, k], c_start)
  if (result%status == covey_ok) then
    call record(result, c_kmeans(x, n, d, c_weights%at, k, c_start%at, given, centroids, &
                                 c_labels%at, report))
  end if
  if (present(labels)) call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> Fits each k from least to most, and chooses a number of clusters. Their centroids come first in
!> centroids(d, most), and zeros follow.
recursive subroutine choose_k(x, least, most, clusters, candidates, centroids, labels, weights, &
                              criterion, options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer, intent(in) :: least, most
  integer(c_int64_t), intent(out) :: clusters
  type(covey_candidate), contiguous, target, intent(out), optional :: candidates(:)
  real(wp), contiguous, target, intent(out), optional :: centroids(:, :)
  integer(c_int32_t), contiguous, target, intent(out), optional :: labels(:)
  real(wp), contiguous, target, intent(in), optional :: weights(:)
  integer, intent(in), optional :: criterion
  type(covey_kmeans_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(buffer) :: c_candidates, c_centroids, c_labels, c_weights
  type(covey_kmeans_options) :: given
  integer(c_int64_t) :: d, n, first, last
  integer(c_int32_t) :: chosen_by

  given = covey_kmeans_defaults()
  if (present(options)) given = options
  chosen_by = covey_silhouette
  if (present(criterion)) chosen_by = criterion
  call measure(shape(x, c_int64_t), given%layout, d, n)
  first = int(least, c_int64_t)
  last = int(most, c_int64_t)
  if (present(candidates)) then
    call lend(result, 'candidates', candidates, [max(last - first + 1, 0_c_int64_t)], c_candidates)
  end if
  if (present(centroids)) call lend(result, 'centroids', centroids, [d, last], c_centroids)
  if (present(labels)) call lend(result, 'labels', labels, [n], c_labels)
  if (present(weights)) call lend(result, 'weights', weights, [n], c_weights)
  if (result%status == covey_ok) then
    call record(result, c_choose_k(x, n, d, c_weights%at, first, last, chosen_by, given, &
                                   c_candidates%at, clusters, c_centroids%at, c_labels%at))
  end if
  if (present(labels)) call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> Each point's nearest column of centroids(d, k). The metric should be that of the fit.
recursive subroutine predict(x, centroids, labels, threads, stat, errmsg, metric, layout)
  real(wp), contiguous, intent(in) :: x(:, :), centroids(:, :)
  integer(c_int32_t), contiguous, intent(out) :: labels(:)
  integer, intent(in), optional :: threads, metric, layout
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(covey_kmeans_options) :: given
  integer(c_int64_t) :: d, n, k

  given = options_of(threads, layout, metric)
  call measure(shape(x, c_int64_t), given%layout, d, n)
  k = size(centroids, 2, c_int64_t)
  call expect_shape(result, 'centroids', centroids, [d, k])
  call expect_shape(result, 'labels', labels, [n])
  if (result%status == covey_ok) then
    call record(result, c_predict(x, n, d, centroids, k, given, labels))
  end if
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> The exact means(d, k) of the clusters, and each one's total weight and SSE. All are 0 for a
!> cluster without weight.
recursive subroutine summarize(x, labels, means, cluster_weights, sse, weights, threads, &
                               stat, errmsg, layout)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer(c_int32_t), contiguous, intent(in) :: labels(:)
  real(c_double), contiguous, intent(out) :: means(:, :)
  real(c_double), contiguous, target, intent(out), optional :: cluster_weights(:), sse(:)
  real(wp), contiguous, target, intent(in), optional :: weights(:)
  integer, intent(in), optional :: threads, layout
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(buffer) :: c_cluster_weights, c_sse, c_weights
  type(covey_kmeans_options) :: given
  integer(c_int64_t) :: d, n, k

  given = options_of(threads, layout)
  call measure(shape(x, c_int64_t), given%layout, d, n)
  k = size(means, 2, c_int64_t)
  call expect_shape(result, 'labels', labels, [n])
  call expect_shape(result, 'means', means, [d, k])
  if (present(cluster_weights)) then
    call lend(result, 'cluster_weights', cluster_weights, [k], c_cluster_weights)
  end if
  if (present(sse)) call lend(result, 'sse', sse, [k], c_sse)
  if (present(weights)) call lend(result, 'weights', weights, [n], c_weights)
  if (result%status == covey_ok) then
    call record(result, c_summarize(x, n, d, c_weights%at, labels, 1, k, given, means, &
                                    c_cluster_weights%at, c_sse%at))
  end if
  call conclude(result, stat, errmsg)
end subroutine

!> DBSCAN at the radius eps.
recursive subroutine dbscan(x, eps, labels, is_core, clusters, weights, options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  real(c_double), intent(in) :: eps
  integer(c_int32_t), contiguous, intent(out) :: labels(:)
  logical(c_bool), contiguous, target, intent(out), optional :: is_core(:)
  integer(c_int64_t), intent(out), optional :: clusters
  real(wp), contiguous, target, intent(in), optional :: weights(:)
  type(covey_density_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(buffer) :: c_is_core, c_weights
  type(covey_density_options) :: given
  integer(c_int64_t) :: d, n

  given = covey_density_defaults()
  if (present(options)) given = options
  call measure(shape(x, c_int64_t), given%layout, d, n)
  call expect_shape(result, 'labels', labels, [n])
  if (present(is_core)) call lend(result, 'is_core', is_core, [n], c_is_core)
  if (present(weights)) call lend(result, 'weights', weights, [n], c_weights)
  if (result%status == covey_ok) then
    call record(result, c_dbscan(x, n, d, c_weights%at, eps, given, labels, c_is_core%at, clusters))
  end if
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> OPTICS. order has the points as they are visited, and the other arrays go by point. A point
!> without a predecessor has 0.
recursive subroutine optics(x, order, reachability, core_distance, predecessor, labels, clusters, &
                            options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer(c_int32_t), contiguous, target, intent(out), optional :: order(:), predecessor(:)
  integer(c_int32_t), contiguous, target, intent(out), optional :: labels(:)
  real(c_double), contiguous, target, intent(out), optional :: reachability(:), core_distance(:)
  integer(c_int64_t), intent(out), optional :: clusters
  type(covey_density_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result
  type(buffer) :: c_order, c_predecessor, c_labels, c_reachability, c_core_distance
  type(covey_density_options) :: given
  integer(c_int64_t) :: d, n

  given = covey_density_defaults()
  if (present(options)) given = options
  call measure(shape(x, c_int64_t), given%layout, d, n)
  if (present(order)) call lend(result, 'order', order, [n], c_order)
  if (present(reachability)) call lend(result, 'reachability', reachability, [n], c_reachability)
  if (present(core_distance)) then
    call lend(result, 'core_distance', core_distance, [n], c_core_distance)
  end if
  if (present(predecessor)) call lend(result, 'predecessor', predecessor, [n], c_predecessor)
  if (present(labels)) call lend(result, 'labels', labels, [n], c_labels)
  if (result%status == covey_ok) then
    call record(result, c_optics(x, n, d, given, c_order%at, c_reachability%at, &
                                 c_core_distance%at, c_predecessor%at, c_labels%at, clusters))
  end if
  if (present(order)) call count_from_one(result, order)
  if (present(predecessor)) call count_from_one(result, predecessor)
  if (present(labels)) call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine
