! Knuth's test. Many activations of a are alive at once, and each b must find its own k.
module knuth
  implicit none
contains
  recursive integer function a(start, x1, x2, x3, x4, x5) result(answer)
    integer, intent(in) :: start
    integer, external :: x1, x2, x3, x4, x5
    integer :: k
    k = start
    if (k <= 0) then
      answer = x4()
      answer = answer + x5()
    else
      answer = b()
    end if
  contains
    recursive integer function b() result(answer)
      k = k - 1
      answer = a(k, b, x1, x2, x3, x4)
    end function
  end function

  integer function one()
    one = 1
  end function

  integer function minus_one()
    minus_one = -1
  end function

  integer function zero()
    zero = 0
  end function
end module

program man_or_boy
  use knuth
  integer :: k
  read *, k
  print '(I0)', a(k, one, minus_one, minus_one, one, zero)
end program
