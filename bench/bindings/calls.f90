! The calls that a Fortran program would make, where main.cpp can time them.
module float_calls
  use, intrinsic :: iso_c_binding
  use covey
  implicit none
  integer, parameter :: wp = c_float
  character(*), parameter :: suffix = '_float'
  include 'calls.inc'
end module

module double_calls
  use, intrinsic :: iso_c_binding
  use covey
  implicit none
  integer, parameter :: wp = c_double
  character(*), parameter :: suffix = '_double'
  include 'calls.inc'
end module
