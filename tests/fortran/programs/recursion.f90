! Each activation has its own locals and arrays, in direct and in mutual recursion.
program recursion
  implicit none
  integer :: values(9) = [5, 3, 9, 1, 7, 2, 8, 6, 4]
  call merge_sort(values)
  print '(9I2, I5, 2L2)', values, ackermann(3, 5), even(10), even(7)
contains
  recursive subroutine merge_sort(list)
    integer, intent(inout) :: list(:)
    integer :: left(size(list) / 2), right(size(list) - size(list) / 2), i, j
    logical :: from_left
    if (size(list) < 2) return
    left = list(:size(left))
    right = list(size(left) + 1:)
    call merge_sort(left)
    call merge_sort(right)
    i = 1
    j = 1
    do while (i + j - 1 <= size(list))
      from_left = j > size(right)
      if (.not. from_left .and. i <= size(left)) from_left = left(i) < right(j)
      if (from_left) then
        list(i + j - 1) = left(i)
        i = i + 1
      else
        list(i + j - 1) = right(j)
        j = j + 1
      end if
    end do
  end subroutine

  recursive integer function ackermann(m, n) result(a)
    integer, intent(in) :: m, n
    if (m == 0) then
      a = n + 1
    else if (n == 0) then
      a = ackermann(m - 1, 1)
    else
      a = ackermann(m - 1, ackermann(m, n - 1))
    end if
  end function

  recursive logical function even(n) result(yes)
    integer, intent(in) :: n
    yes = n == 0
    if (n > 0) yes = odd(n - 1)
  end function

  recursive logical function odd(n) result(yes)
    integer, intent(in) :: n
    yes = n > 0
    if (yes) yes = even(n - 1)
  end function
end program
