!> The procedures for single precision.
module covey_float
  use covey_base
  implicit none
  integer, parameter :: wp = c_float
  character(*), parameter :: suffix = '_float'
  include 'procedures.inc'
end module
