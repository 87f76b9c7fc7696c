! An internal procedure is passed as an argument, and reaches its host's n from inside integral.
module calculus
  implicit none
contains
  real function integral(f, a, b)
    real, external :: f
    real, intent(in) :: a, b
    real :: h, x
    integer :: i
    h = (b - a) / 8
    integral = 0
    do i = 0, 7
      x = a + i * h
      integral = integral + (f(x) + 4 * f(x + h / 2) + f(x + h)) * h / 6
    end do
  end function

  real function area(n)
    integer, intent(in) :: n
    area = integral(power, 0.0, 3.0)
  contains
    real function power(x)
      real, intent(in) :: x
      power = x**n
    end function
  end function
end module

program areas
  use calculus
  print '(2F7.2)', area(2), area(3)
end program
