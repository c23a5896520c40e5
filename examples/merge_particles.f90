! Merges a million weighted particles into 700,000, as merge_particles.cpp does. Each cluster in
! phase space becomes one particle, with the cluster's weight and at its weighted mean.
program merge_particles
  use, intrinsic :: iso_fortran_env, only: int32, real64
  use covey
  implicit none

  integer, parameter :: n = 1000000, k = 700000
  ! The totals are wider than the data, so that the check's own rounding does not show.
  integer, parameter :: wide = selected_real_kind(18)
  real(real64), allocatable :: beam(:, :), weights(:), merged(:, :), merged_weights(:)
  integer(int32), allocatable :: labels(:)
  type(covey_kmeans_options) :: options
  real(wide) :: before(5), after(5)

  allocate (beam(6, n), weights(n), labels(n), merged(6, k), merged_weights(k))
  call make_beam()

  options = covey_kmeans_defaults()
  options%seeding = covey_random_rows  ! With so many clusters, careful seeding would take longest.
  call covey_kmeans(beam, merged, labels, weights, options=options)
  ! The centroids are means of the last labels but one. A summary has the means of these.
  call covey_summarize(beam, labels, merged, merged_weights, weights=weights)

  before = totals(beam, weights)
  after = totals(merged, merged_weights)
  print '(a, i0, a, i0)', 'Merged ', n, ' particles into ', count(merged_weights > 0)
  print '(a, es8.2)', 'Weight error    ', abs(after(1)/before(1) - 1)
  print '(a, es8.2)', 'Momentum error  ', norm2(after(2:4) - before(2:4))/norm2(before(2:4))
  print '(a, f5.3, a)', 'Energy lost     ', 100*(1 - after(5)/before(5)), ' %'

contains

  !> Each column is a position in the unit cube, and then a drifting thermal velocity.
  subroutine make_beam()
    real(real64) :: angles(3)
    integer :: i

    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(beam)
    do i = 1, n
      call random_number(angles)  ! Box and Muller's way to normal numbers
      beam(4:6, i) = 0.1d0 + 0.3d0*sqrt(-2*log(1 - beam(4:6, i)))*cos(2*acos(-1d0)*angles)
    end do
    call random_number(weights)
    weights = 0.5d0 + weights
  end subroutine

  !> The weight, the three components of momentum, and the kinetic energy.
  function totals(particles, masses)
    real(real64), intent(in) :: particles(:, :), masses(:)
    real(wide) :: totals(5), velocity(3)
    integer :: i

    totals = 0
    do i = 1, size(masses)
      velocity = particles(4:6, i)
      totals = totals + masses(i)*[1.0_wide, velocity, sum(velocity**2)/2]
    end do
  end function

end program
