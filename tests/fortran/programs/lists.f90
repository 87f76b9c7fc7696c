! List-directed output of every intrinsic type.
program lists
  implicit none
  integer :: i, grid(2, 3) = reshape([1, -2, 3, 4, 5, 600], [2, 3])
  real :: x, zero = 0
  double precision :: y
  character(5) :: words(2) = ['one  ', 'three']
  character(60) :: line
  logical(1) :: flags(2) = [.true., .false.]

  print *
  print *, 'text', 'joins', 1, 'but not numbers', .true., words, ''
  print *, -huge(1_1), huge(1_2), huge(1), -huge(1_8), flags, [.false., .true.]
  write (*, *) grid, grid(2, 3:1:-2), (i, i = 1, 30), grid(1, 2:1)
  x = 1e-12
  y = -1d-12
  do i = 1, 32
    print *, x, y, -7 * x / 3, 7 * y / 3, [x], [y]
    x = x * 10
    y = y * 10
  end do
  print *, zero, -zero, 0d0, 1 / zero, -1 / dble(zero), abs(zero / zero), tiny(x), huge(y)
  print *, 0.1, 0.099999999, 999999999., 99999999., 1d17, 0.1d0, 1d-300
  print *, (1., -2.), (1d-5, 3d20), [(0., 0.5)], [(1d0, 2d0)], 1.5_10, 1e-30_10
  write (line, *) 42, 'in', 2.5
  print '(3A)', '[', line, ']'
  open (10, status='scratch')
  write (10, *) 1.25, 7
  rewind 10
  read (10, '(A)') line
  print *, line
  open (11, status='scratch', delim='quote')
  write (11, *) 'two words'
  rewind 11
  read (11, *) line
  print '(A)', line
end program
