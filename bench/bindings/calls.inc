contains

!> `which` is a Call of main.cpp, and `given` has the labels to summarise.
subroutine run(which, x, d, n, is_by_columns, weights, k, centroids, eps, given, labels, reals) &
  bind(c, name='fortran_call'//suffix)
  integer(c_int), value :: which, d, n, k
  logical(c_bool), value :: is_by_columns
  real(c_double), value :: eps
  real(wp), target :: x(int(d, c_int64_t)*n)
  real(wp), optional :: weights(n)
  real(wp) :: centroids(d, k)
  integer(c_int32_t) :: given(n), labels(n)
  real(c_double) :: reals(n)
  real(wp), contiguous, pointer :: points(:, :)
  real(c_double) :: means(d, k)
  type(covey_kmeans_options) :: options
  type(covey_density_options) :: density

  options = covey_kmeans_defaults()
  density = covey_density_defaults()
  if (is_by_columns) then
    points(1:n, 1:d) => x
    options%layout = covey_by_dimension
    density%layout = covey_by_dimension
  else
    points(1:d, 1:n) => x
  end if

  select case (which)
  case (0)
    call covey_kmeans(points, centroids, labels, weights, options=options)
  case (1)
    call covey_predict(points, centroids, labels, layout=options%layout)
  case (2)
    call covey_summarize(points, given, means, weights=weights, layout=options%layout)
  case (3)
    call covey_dbscan(points, eps, labels, weights=weights, options=density)
  case default
    call covey_optics(points, labels, reals, options=density)
  end select
end subroutine
