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

! An absent argument reaches C as a null pointer.
abstract interface
  function kmeans_call(x, n, d, weights, k, start, options, centroids, labels, report) &
    result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    real(wp), intent(in) :: x(*)
    real(wp), intent(in), optional :: weights(*), start(*)
    type(covey_kmeans_options), intent(in), optional :: options
    real(wp), intent(out) :: centroids(*)
    integer(c_int32_t), intent(out), optional :: labels(*)
    type(covey_kmeans_report), intent(out), optional :: report
  end function

  function choose_k_call(x, n, d, weights, least, most, criterion, options, candidates, clusters, &
                         centroids, labels) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, least, most
    integer(c_int32_t), value :: criterion
    real(wp), intent(in) :: x(*)
    real(wp), intent(in), optional :: weights(*)
    type(covey_kmeans_options), intent(in), optional :: options
    type(covey_candidate), intent(out), optional :: candidates(*)
    integer(c_int64_t), intent(out) :: clusters
    real(wp), intent(out), optional :: centroids(*)
    integer(c_int32_t), intent(out), optional :: labels(*)
  end function

  function predict_call(metric, x, n, d, centroids, k, threads, labels) &
    result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    integer(c_int32_t), value :: metric, threads
    real(wp), intent(in) :: x(*), centroids(*)
    integer(c_int32_t), intent(out) :: labels(*)
  end function

  function summarize_call(x, n, d, weights, labels, first_label, k, threads, means, &
                          cluster_weights, sse) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d, k
    integer(c_int32_t), value :: first_label, threads
    real(wp), intent(in) :: x(*)
    real(wp), intent(in), optional :: weights(*)
    integer(c_int32_t), intent(in) :: labels(*)
    real(c_double), intent(out) :: means(*)
    real(c_double), intent(out), optional :: cluster_weights(*), sse(*)
  end function

  function dbscan_call(x, n, d, weights, eps, options, labels, is_core, clusters) &
    result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d
    real(c_double), value :: eps
    real(wp), intent(in) :: x(*)
    real(wp), intent(in), optional :: weights(*)
    type(covey_density_options), intent(in), optional :: options
    integer(c_int32_t), intent(out) :: labels(*)
    logical(c_bool), intent(out), optional :: is_core(*)
    integer(c_int64_t), intent(out), optional :: clusters
  end function

  function optics_call(x, n, d, options, order, reachability, core_distance, predecessor, &
                       labels, clusters) result(status) bind(c)
    import
    integer(c_int) :: status
    integer(c_int64_t), value :: n, d
    real(wp), intent(in) :: x(*)
    type(covey_density_options), intent(in), optional :: options
    integer(c_int32_t), intent(out), optional :: order(*), predecessor(*), labels(*)
    real(c_double), intent(out), optional :: reachability(*), core_distance(*)
    integer(c_int64_t), intent(out), optional :: clusters
  end function
end interface

procedure(kmeans_call), bind(c, name='covey_kmeans'//suffix) :: c_kmeans
procedure(choose_k_call), bind(c, name='covey_choose_k'//suffix) :: c_choose_k
procedure(predict_call), bind(c, name='covey_predict_by'//suffix) :: c_predict
procedure(summarize_call), bind(c, name='covey_summarize'//suffix) :: c_summarize
procedure(dbscan_call), bind(c, name='covey_dbscan'//suffix) :: c_dbscan
procedure(optics_call), bind(c, name='covey_optics'//suffix) :: c_optics

contains

!> Exact k-means, into as many clusters as centroids(d, k) has columns.
recursive subroutine kmeans(x, centroids, labels, weights, start, options, report, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  real(wp), contiguous, intent(out) :: centroids(:, :)
  integer(c_int32_t), contiguous, intent(out), optional :: labels(:)
  real(wp), contiguous, intent(in), optional :: weights(:), start(:, :)
  type(covey_kmeans_options), intent(in), optional :: options
  type(covey_kmeans_report), intent(out), optional :: report
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t), &
             k => size(centroids, 2, c_int64_t))
    call expect_shape(result, 'centroids', centroids, [d, k])
    call expect_shape(result, 'labels', labels, [n])
    call expect_shape(result, 'weights', weights, [n])
    call expect_shape(result, 'start', start, [d, k])
    if (result%status == covey_ok) then
      call record(result, c_kmeans(x, n, d, weights, k, start, options, centroids, labels, report))
    end if
  end associate
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> Fits each k from least to most, and chooses a number of clusters. Their centroids come first in
!> centroids(d, most), and zeros follow.
recursive subroutine choose_k(x, least, most, clusters, candidates, centroids, labels, weights, &
                              criterion, options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer, intent(in) :: least, most
  integer(c_int64_t), intent(out) :: clusters
  type(covey_candidate), contiguous, intent(out), optional :: candidates(:)
  real(wp), contiguous, intent(out), optional :: centroids(:, :)
  integer(c_int32_t), contiguous, intent(out), optional :: labels(:)
  real(wp), contiguous, intent(in), optional :: weights(:)
  integer, intent(in), optional :: criterion
  type(covey_kmeans_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t), &
             first => int(least, c_int64_t), last => int(most, c_int64_t))
    call expect_shape(result, 'candidates', candidates, [max(last - first + 1, 0_c_int64_t)])
    call expect_shape(result, 'centroids', centroids, [d, last])
    call expect_shape(result, 'labels', labels, [n])
    call expect_shape(result, 'weights', weights, [n])
    if (result%status == covey_ok) then
      call record(result, c_choose_k(x, n, d, weights, first, last, or_zero(criterion), options, &
                                     candidates, clusters, centroids, labels))
    end if
  end associate
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> Each point's nearest column of centroids(d, k). The metric should be that of the fit.
recursive subroutine predict(x, centroids, labels, threads, stat, errmsg, metric)
  real(wp), contiguous, intent(in) :: x(:, :), centroids(:, :)
  integer(c_int32_t), contiguous, intent(out) :: labels(:)
  integer, intent(in), optional :: threads, metric
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t), &
             k => size(centroids, 2, c_int64_t))
    call expect_shape(result, 'centroids', centroids, [d, k])
    call expect_shape(result, 'labels', labels, [n])
    if (result%status == covey_ok) then
      call record(result, c_predict(or_zero(metric), x, n, d, centroids, k, or_zero(threads), &
                                    labels))
    end if
  end associate
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> The exact means(d, k) of the clusters, and each one's total weight and SSE. All are 0 for a
!> cluster without weight.
recursive subroutine summarize(x, labels, means, cluster_weights, sse, weights, threads, &
                               stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer(c_int32_t), contiguous, intent(in) :: labels(:)
  real(c_double), contiguous, intent(out) :: means(:, :)
  real(c_double), contiguous, intent(out), optional :: cluster_weights(:), sse(:)
  real(wp), contiguous, intent(in), optional :: weights(:)
  integer, intent(in), optional :: threads
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t), k => size(means, 2, c_int64_t))
    call expect_shape(result, 'labels', labels, [n])
    call expect_shape(result, 'means', means, [d, k])
    call expect_shape(result, 'cluster_weights', cluster_weights, [k])
    call expect_shape(result, 'sse', sse, [k])
    call expect_shape(result, 'weights', weights, [n])
    if (result%status == covey_ok) then
      call record(result, c_summarize(x, n, d, weights, labels, 1, k, or_zero(threads), &
                                      means, cluster_weights, sse))
    end if
  end associate
  call conclude(result, stat, errmsg)
end subroutine

!> DBSCAN at the radius eps.
recursive subroutine dbscan(x, eps, labels, is_core, clusters, weights, options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  real(c_double), intent(in) :: eps
  integer(c_int32_t), contiguous, intent(out) :: labels(:)
  logical(c_bool), contiguous, intent(out), optional :: is_core(:)
  integer(c_int64_t), intent(out), optional :: clusters
  real(wp), contiguous, intent(in), optional :: weights(:)
  type(covey_density_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t))
    call expect_shape(result, 'labels', labels, [n])
    call expect_shape(result, 'is_core', is_core, [n])
    call expect_shape(result, 'weights', weights, [n])
    if (result%status == covey_ok) then
      call record(result, c_dbscan(x, n, d, weights, eps, options, labels, is_core, clusters))
    end if
  end associate
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine

!> OPTICS. order has the points as they are visited, and the other arrays go by point. A point
!> without a predecessor has 0.
recursive subroutine optics(x, order, reachability, core_distance, predecessor, labels, clusters, &
                            options, stat, errmsg)
  real(wp), contiguous, intent(in) :: x(:, :)
  integer(c_int32_t), contiguous, intent(out), optional :: order(:), predecessor(:), labels(:)
  real(c_double), contiguous, intent(out), optional :: reachability(:), core_distance(:)
  integer(c_int64_t), intent(out), optional :: clusters
  type(covey_density_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(outcome) :: result

  associate (d => size(x, 1, c_int64_t), n => size(x, 2, c_int64_t))
    call expect_shape(result, 'order', order, [n])
    call expect_shape(result, 'reachability', reachability, [n])
    call expect_shape(result, 'core_distance', core_distance, [n])
    call expect_shape(result, 'predecessor', predecessor, [n])
    call expect_shape(result, 'labels', labels, [n])
    if (result%status == covey_ok) then
      call record(result, c_optics(x, n, d, options, order, reachability, core_distance, &
                                   predecessor, labels, clusters))
    end if
  end associate
  call count_from_one(result, order)
  call count_from_one(result, predecessor)
  call count_from_one(result, labels)
  call conclude(result, stat, errmsg)
end subroutine
