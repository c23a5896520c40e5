program user
  use, intrinsic :: iso_c_binding
  use covey
  implicit none

  call test_kmeans()
  call test_choices()
  call test_density()
  call test_layout()
  call test_sections()
  call test_errors()

contains

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what

    if (.not. condition) error stop 'wrong: '//what
  end subroutine

  subroutine test_kmeans()
    real(c_double) :: x(2, 4) = reshape([0, 5, 4, 5, 20, 7, 24, 7], [2, 4])
    real(c_double) :: weights(4) = [3, 1, 1, 3], centroids(2, 2), means(2, 3), totals(3), sse(3)
    real(c_float) :: single(1, 2)
    integer(c_int32_t) :: labels(4)
    type(covey_kmeans_options) :: options
    type(covey_kmeans_report) :: report

    call covey_kmeans(x, centroids, labels, weights, start=x(:, [1, 4]), report=report)
    call check(all(centroids == reshape([1, 5, 23, 7], [2, 2])), 'centroids')
    call check(all(labels == [1, 1, 2, 2]), 'labels')
    call check(report%sse == 24 .and. report%stop == covey_converged, 'report')

    call covey_predict(x(:, 4:1:-1), centroids, labels)
    call check(all(labels == [2, 2, 1, 1]), 'labels of a section')

    call covey_summarize(x, [1, 1, 3, covey_noise], means, totals, sse, weights)
    call check(all(means == reshape([1, 5, 0, 0, 20, 7], [2, 3])), 'means')
    call check(all(totals == [4, 0, 1]) .and. all(sse == [12, 0, 0]), 'totals')

    options = covey_kmeans_defaults()
    call check(options%max_iterations == 300 .and. options%restarts == 1, 'defaults')
    options%seeding = covey_first_rows
    options%max_iterations = 1
    call covey_kmeans(reshape([real :: 0, 2, 4, 6, 8, 30], [1, 6]), single, options=options, &
                      report=report)
    call check(all(single(1, :) == [0, 10]) .and. report%stop == covey_iteration_limit, 'options')
  end subroutine

  subroutine test_choices()
    real(c_double) :: x(1, 4) = reshape([0, 2, 10, 12], [1, 4]), centroids(1, 3), median(1, 1)
    integer(c_int32_t) :: labels(4)
    integer(c_int64_t) :: clusters
    type(covey_candidate) :: candidates(2:3)
    type(covey_kmeans_options) :: options

    call covey_choose_k(x, 2, 3, clusters, candidates, centroids, labels)
    call check(clusters == 2 .and. candidates(2)%sse == 4 .and. candidates(3)%clusters == 3, 'k')
    call check(all(centroids(1, labels) == [1, 1, 11, 11]), 'centroids of the chosen k')

    options = covey_kmeans_defaults()
    options%metric = covey_manhattan
    call covey_kmeans(x(:, :3), median, options=options)
    call check(median(1, 1) == 2, 'median')
    call covey_predict(reshape([0., 0.], [2, 1]), reshape([4., 4., 7., 0.], [2, 2]), labels(:1), &
                       metric=covey_manhattan)
    call check(labels(1) == 2, 'prediction by the metric')

    options = covey_kmeans_defaults()
    options%max_size = 2
    x(1, 3) = 3
    call covey_kmeans(x, centroids(:, :2), labels, options=options)
    call check(count(labels == 1) == 2, 'sizes')
  end subroutine

  subroutine test_density()
    real(c_float) :: x(1, 6) = reshape([0, 3, -4, 7, -6, 20], [1, 6])
    integer(c_int32_t) :: labels(6), order(6), predecessor(6)
    integer(c_int64_t) :: clusters
    logical(c_bool) :: is_core(6)
    real(c_double) :: reachability(6)
    type(covey_density_options) :: options

    options = covey_density_defaults()
    options%min_points = 2
    call covey_dbscan(x, 3d0, labels, is_core, clusters, options=options)
    call check(all(labels == [1, 1, 2, 0, 2, 0]) .and. clusters == 2, 'DBSCAN')
    call check(all(logical(is_core) .eqv. labels /= covey_noise), 'cores')

    options%eps = 4
    call covey_optics(real(x, c_double), order, reachability, predecessor=predecessor, &
                      labels=labels, options=options)
    call check(all(order == [1, 2, 3, 5, 4, 6]), 'order')
    call check(all(reachability(order(2:)) == [3, 4, 2, 4, 13]), 'reachability')
    call check(all(predecessor == [0, 1, 1, 2, 3, 4]), 'predecessors')
    call check(all(labels == [1, 1, 1, 1, 1, 0]), 'labels of OPTICS')
  end subroutine

  !> The last index of each result is 1 for x(d, n), and 2 for x(n, d).
  subroutine test_layout()
    integer, parameter :: d = 3, n = 200, k = 4
    real(c_double), allocatable :: x(:, :)
    real(c_double) :: centroids(d, k, 2), best(d, k, 2), means(d, k, 2), reachability(n, 2)
    integer(c_int32_t) :: labels(n, 2), predicted(n, 2), dense(n, 2)
    integer(c_int64_t) :: clusters
    type(covey_kmeans_options) :: options
    type(covey_density_options) :: density
    integer :: i, stat
    character(100) :: message

    allocate (x, source=reshape([(sin(real(i, c_double)**2), i=1, d*n)], [d, n]))
    options = covey_kmeans_defaults()
    density = covey_density_defaults()
    do i = 1, 2
      call covey_kmeans(x, centroids(:, :, i), labels(:, i), options=options)
      call covey_choose_k(x, 2, k, clusters, centroids=best(:, :, i), options=options)
      call covey_predict(x, centroids(:, :, i), predicted(:, i), layout=options%layout)
      call covey_summarize(x, labels(:, i), means(:, :, i), layout=options%layout)
      call covey_dbscan(x, 0.3d0, dense(:, i), clusters=clusters, options=density)
      call covey_optics(x, reachability=reachability(:, i), options=density)
      x = transpose(x)
      options%layout = covey_by_dimension
      density%layout = covey_by_dimension
    end do
    call check(all(centroids(:, :, 1) == centroids(:, :, 2)), 'centroids by dimension')
    call check(all(labels(:, 1) == labels(:, 2)), 'labels by dimension')
    call check(all(best(:, :, 1) == best(:, :, 2)), 'choice of k by dimension')
    call check(all(predicted == labels), 'prediction by dimension')
    call check(all(means(:, :, 1) == means(:, :, 2)), 'means by dimension')
    call check(clusters > 1 .and. all(dense(:, 1) == dense(:, 2)), 'DBSCAN by dimension')
    call check(all(reachability(:, 1) == reachability(:, 2)), 'OPTICS by dimension')

    call covey_kmeans(x, centroids(:, :, 1), options=options, stat=stat, errmsg=message)
    call check(message == 'covey: centroids has the shape (3, 4); it must be (200, 4)', message)
    call covey_predict(x, centroids(:, :, 1), labels(:, 1), stat=stat, errmsg=message, layout=2)
    call check(index(message, 'layout is 2') > 0, message)
  end subroutine

  !> Optional arrays with gaps are read and written in their own elements alone.
  subroutine test_sections()
    real(c_double) :: x(1, 4) = reshape([0, 4, 20, 24], [1, 4]), centroids(1, 2)
    real(c_double) :: weights(8) = [3, 9, 1, 9, 1, 9, 3, 9]
    integer(c_int32_t) :: labels(8)

    labels = 7
    call fit_ends(x, centroids, labels(::2), weights(::2))
    call check(all(centroids(1, :) == [1, 23]), 'centroids from sections')
    call check(all(labels == [1, 7, 1, 7, 2, 7, 2, 7]), 'labels in a section')
  end subroutine

  !> Here the compiler cannot tell whether the arrays have gaps.
  subroutine fit_ends(x, centroids, labels, weights)
    real(c_double), intent(in) :: x(:, :), weights(:)
    real(c_double), intent(out) :: centroids(:, :)
    integer(c_int32_t), intent(out) :: labels(:)

    call covey_kmeans(x, centroids, labels, weights, start=x(:, ::3))
  end subroutine

  subroutine test_errors()
    real(c_double) :: x(2, 3) = 1, centroids(2, 4)
    integer(c_int32_t) :: labels(3)
    integer :: stat
    character(100) :: message

    call covey_kmeans(x, centroids, stat=stat, errmsg=message)
    call check(stat == covey_invalid_argument .and. index(message, 'clusters is 4') > 0, message)
    call covey_kmeans(x, centroids(:, :2), labels(:2), stat=stat, errmsg=message)
    call check(message == 'covey: labels has the shape (2); it must be (3)', message)
    call covey_kmeans(x, centroids(:, :2), labels, stat=stat)
    call check(stat == covey_ok, 'status after a fault')
    if (command_argument_count() > 0) call covey_dbscan(x, -1d0, labels)
  end subroutine

end program
