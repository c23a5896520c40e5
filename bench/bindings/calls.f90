! The calls that a Fortran program would make, where main.cpp can time them.
module calls
  use, intrinsic :: iso_c_binding
  use covey
  implicit none

contains

  subroutine fortran_kmeans(x, d, n, centroids, k, labels) bind(c)
    integer(c_int), value :: d, n, k
    real(c_float) :: x(d, n), centroids(d, k)
    integer(c_int32_t) :: labels(n)
    call covey_kmeans(x, centroids, labels)
  end subroutine

  subroutine fortran_predict(x, d, n, centroids, k, labels) bind(c)
    integer(c_int), value :: d, n, k
    real(c_float) :: x(d, n), centroids(d, k)
    integer(c_int32_t) :: labels(n)
    call covey_predict(x, centroids, labels)
  end subroutine

  subroutine fortran_summarize(x, d, n, labels, means, k) bind(c)
    integer(c_int), value :: d, n, k
    real(c_float) :: x(d, n)
    integer(c_int32_t) :: labels(n)
    real(c_double) :: means(d, k)
    call covey_summarize(x, labels, means)
  end subroutine

  subroutine fortran_dbscan(x, d, n, eps, labels) bind(c)
    integer(c_int), value :: d, n
    real(c_double), value :: eps
    real(c_float) :: x(d, n)
    integer(c_int32_t) :: labels(n)
    call covey_dbscan(x, eps, labels)
  end subroutine

  subroutine fortran_optics(x, d, n, order, reachability) bind(c)
    integer(c_int), value :: d, n
    real(c_float) :: x(d, n)
    integer(c_int32_t) :: order(n)
    real(c_double) :: reachability(n)
    call covey_optics(x, order, reachability)
  end subroutine

end module
