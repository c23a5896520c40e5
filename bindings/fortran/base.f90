!> The types, constants and error handling that both precisions share. They mirror covey.h.
module covey_base
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: covey_ok = 0, covey_invalid_argument = 1, covey_out_of_memory = 2, &
                        covey_other_error = 3
  integer, parameter :: covey_kmeans_plus_plus = 0, covey_random_rows = 1, covey_first_rows = 2
  integer, parameter :: covey_automatic = 0, covey_lloyd = 1, covey_bounds = 2, covey_kd_tree = 3
  integer, parameter :: covey_gain = 0, covey_centroid_change = 1, covey_loss_quality = 2
  integer, parameter :: covey_converged = 0, covey_tolerance = 1, covey_iteration_limit = 2
  integer, parameter :: covey_euclidean = 0, covey_cosine = 1, covey_great_circle = 2, &
                        covey_manhattan = 3
  integer, parameter :: covey_silhouette = 0, covey_calinski_harabasz = 1, covey_davies_bouldin = 2
  !> The layouts x(d, n) and x(n, d).
  integer, parameter :: covey_by_point = 0, covey_by_dimension = 1
  !> The label of a point that is in no cluster.
  integer, parameter :: covey_noise = 0

  !> Start from covey_kmeans_defaults().
  type, bind(c) :: covey_kmeans_options
    integer(c_int64_t) :: seed
    real(c_double) :: tolerance
    integer(c_int32_t) :: max_iterations, restarts, seeding, algorithm, stop_rule, threads
    integer(c_int64_t) :: sample_size = 0, min_size = 0, max_size = 0
    integer(c_int32_t) :: metric = covey_euclidean
    !> Not 0 to search on from the local optimum.
    integer(c_int32_t) :: refine = 0
    integer(c_int32_t) :: layout = covey_by_point
  end type

  type, bind(c) :: covey_kmeans_report
    real(c_double) :: sse
    integer(c_int32_t) :: iterations, stop
  end type

  !> The scores of one k. One that is not defined is NaN.
  type, bind(c) :: covey_candidate
    integer(c_int64_t) :: clusters
    real(c_double) :: sse, silhouette, calinski_harabasz, davies_bouldin
  end type

  !> Start from covey_density_defaults().
  type, bind(c) :: covey_density_options
    integer(c_int64_t) :: min_points
    integer(c_int32_t) :: metric, threads
    real(c_double) :: max_eps, eps, xi
    integer(c_int64_t) :: min_cluster_size
    integer(c_int32_t) :: layout = covey_by_point
  end type

  !> How a call has gone so far. The first fault stands.
  type :: outcome
    integer :: status = covey_ok
    character(512) :: message
  end type

  !> An optional array as C takes it. An absent array is never passed on, since gfortran would build
  !> a descriptor for it from a null pointer and unset bounds.
  type :: buffer
    type(c_ptr) :: at = c_null_ptr
  end type

  interface
    function covey_kmeans_defaults() bind(c)
      import
      type(covey_kmeans_options) :: covey_kmeans_defaults
    end function

    function covey_density_defaults() bind(c)
      import
      type(covey_density_options) :: covey_density_defaults
    end function

    function covey_last_error() bind(c)
      import
      type(c_ptr) :: covey_last_error
    end function
  end interface

contains

  !> The d and n of points with these extents. C refuses a layout that is not known.
  recursive subroutine measure(extents, layout, d, n)
    integer(c_int64_t), intent(in) :: extents(2)
    integer(c_int32_t), intent(in) :: layout
    integer(c_int64_t), intent(out) :: d, n

    d = extents(merge(2, 1, layout == covey_by_dimension))
    n = extents(merge(1, 2, layout == covey_by_dimension))
  end subroutine

  !> The options of a call that takes these as arguments.
  recursive function options_of(threads, layout, metric) result(options)
    integer, intent(in), optional :: threads, layout, metric
    type(covey_kmeans_options) :: options

    options = covey_kmeans_defaults()
    if (present(threads)) options%threads = threads
    if (present(layout)) options%layout = layout
    if (present(metric)) options%metric = metric
  end function

  !> C cannot see the extents of an array, so they are checked here.
  recursive subroutine expect_shape(result, name, array, wanted)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: name
    type(*), intent(in) :: array(..)
    integer(c_int64_t), intent(in) :: wanted(:)
    character(48) :: found_text, wanted_text

    if (result%status /= covey_ok) return
    if (all(shape(array, c_int64_t) == wanted)) return
    write (found_text, '(*(i0, :, ", "))') shape(array, c_int64_t)
    write (wanted_text, '(*(i0, :, ", "))') wanted
    result%status = covey_invalid_argument
    result%message = 'covey: '//name//' has the shape ('//trim(found_text)//'); it must be (' &
                     //trim(wanted_text)//')'
  end subroutine

  !> Checks the shape of a contiguous array, and points `lent` at it.
  recursive subroutine lend(result, name, array, wanted, lent)
    type(outcome), intent(inout) :: result
    character(*), intent(in) :: name
    type(*), target :: array(..)
    integer(c_int64_t), intent(in) :: wanted(:)
    type(buffer), intent(out) :: lent

    call expect_shape(result, name, array, wanted)
    if (size(array, kind=c_int64_t) > 0) lent%at = c_loc(array)
  end subroutine

  !> Takes the status of a C call, and its message if it failed.
  recursive subroutine record(result, status)
    type(outcome), intent(inout) :: result
    integer(c_int), intent(in) :: status
    character(kind=c_char), pointer :: text(:)
    integer :: i

    result%status = status
    if (status == covey_ok) return
    result%message = ''
    call c_f_pointer(covey_last_error(), text, [len(result%message)])
    do i = 1, size(text)
      if (text(i) == c_null_char) exit
      result%message(i:i) = text(i)
    end do
  end subroutine

  !> Reports as `allocate` does: a fault without `stat` stops the program.
  recursive subroutine conclude(result, stat, errmsg)
    type(outcome), intent(in) :: result
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg

    if (present(stat)) stat = result%status
    if (result%status == covey_ok) return
    if (.not. present(stat)) error stop trim(result%message)
    if (present(errmsg)) errmsg = result%message
  end subroutine

  !> Turns C's labels or row numbers into Fortran's.
  recursive subroutine count_from_one(result, numbers)
    type(outcome), intent(in) :: result
    integer(c_int32_t), contiguous, intent(inout) :: numbers(:)
    integer(c_int64_t) :: i

    if (result%status /= covey_ok) return
    !GCC$ vector
    do i = 1, size(numbers, kind=c_int64_t)
      numbers(i) = numbers(i) + 1
    end do
  end subroutine

end module
