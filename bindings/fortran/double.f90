!> The procedures for double precision.
module covey_double
  use covey_base
  implicit none
  integer, parameter :: wp = c_double
  character(*), parameter :: suffix = '_double'
  include 'procedures.inc'
end module
