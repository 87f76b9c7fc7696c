C     A subroutine made by hand. N is its argument, ISUM its result, and
C     IBACK its return address: ASSIGN stores a label, GO TO returns.
      PROGRAM BYHAND
      N = 4
      ASSIGN 10 TO IBACK
      GO TO 100
   10 WRITE (*, '(I4)') ISUM
      N = 10
      ASSIGN 20 TO IBACK
      GO TO 100
   20 WRITE (*, '(I4)') ISUM
      STOP

  100 ISUM = 0
      DO 110 I = 1, N
         ISUM = ISUM + I * I
  110 CONTINUE
      GO TO IBACK, (10, 20)
      END
