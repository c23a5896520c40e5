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
  real(wp), contiguous, pointer :: view(:, :)

  if (is_by_columns) then
    view(1:n, 1:d) => x
    call call_on(transpose(view))
  else
    view(1:d, 1:n) => x
    call call_on(view)
  end if

contains

  subroutine call_on(points)
    real(wp), contiguous, intent(in) :: points(:, :)
    real(c_double) :: means(d, k)

    select case (which)
    case (0)
      call covey_kmeans(points, centroids, labels, weights)
    case (1)
      call covey_predict(points, centroids, labels)
    case (2)
      call covey_summarize(points, given, means, weights=weights)
    case (3)
      call covey_dbscan(points, eps, labels, weights=weights)
    case default
      call covey_optics(points, labels, reals)
    end select
  end subroutine

end subroutine
