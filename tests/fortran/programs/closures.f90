! Internal procedures of several shapes, each passed on while outer activations' are still in use.
module shapes
  implicit none
  type pair
    real(8) :: left, right
    integer :: marks(5)
  end type
  abstract interface
    subroutine teller(text, number)
      character(*), intent(in) :: text
      integer, value :: number
    end subroutine
    function maker(n)
      import :: pair
      integer, intent(in) :: n
      type(pair) :: maker
    end function
    function lister(n)
      integer, intent(in) :: n
      integer :: lister(n)
    end function
    complex function turner(z)
      complex, intent(in) :: z
    end function
  end interface
contains
  recursive subroutine nest(depth, tell, make, list, turn)
    integer, intent(in) :: depth
    procedure(teller), optional :: tell
    procedure(maker), optional :: make
    procedure(lister), optional :: list
    procedure(turner), optional :: turn
    procedure(teller), pointer :: kept
    integer :: scratch(depth + 1), round
    scratch = depth
    kept => own_tell
    do round = 1, 2
      if (depth < 3) call nest(depth + 1, kept, own_make, own_list, own_turn)
    end do
    if (.not. present(tell)) return
    call tell('from', depth)
    call kept('self', depth)
    print '(2F5.1, 5I2)', make(depth)
    print '(*(I3))', list(depth)
    print '(2F5.1)', turn((1.0, 2.0))
  contains
    subroutine own_tell(text, number)
      character(*), intent(in) :: text
      integer, value :: number
      scratch = scratch + 1
      print '(A, 3I3)', text, number, depth, sum(scratch)
    end subroutine
    type(pair) function own_make(n)
      integer, intent(in) :: n
      own_make = pair(n, depth, round)
    end function
    function own_list(n)
      integer, intent(in) :: n
      integer :: own_list(n)
      own_list = scratch(1:n)
    end function
    complex function own_turn(z)
      complex, intent(in) :: z
      own_turn = z * cmplx(depth, 1)
    end function
  end subroutine
end module

program closures
  use shapes
  call nest(0)
end program
