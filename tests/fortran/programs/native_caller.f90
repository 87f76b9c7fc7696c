! The C library calls an internal procedure, which reads its host's variable.
module sorting
  use iso_c_binding
  implicit none
  interface
    subroutine qsort(items, count, size, compare) bind(c)
      import
      integer(c_int) :: items(*)
      integer(c_size_t), value :: count, size
      type(c_funptr), value :: compare
    end subroutine
  end interface
contains
  subroutine by_distance(values, centre)
    integer(c_int), intent(inout) :: values(5)
    integer, intent(in) :: centre
    call qsort(values, 5_c_size_t, 4_c_size_t, c_funloc(nearer))
  contains
    integer(c_int) function nearer(left, right) bind(c)
      integer(c_int), intent(in) :: left, right
      nearer = abs(left - centre) - abs(right - centre)
    end function
  end subroutine
end module

program native_caller
  use sorting
  integer(c_int) :: values(5) = [1, 20, 8, 50, 31]
  integer :: centre
  do centre = 10, 30, 20
    call by_distance(values, centre)
    print '(5I3)', values
  end do
end program
