C     Arguments by reference, a statement function, COMMON, and an
C     alternate return for when there is no real root.
      PROGRAM ROOTS
      COMMON /STATS/ NCALLS, NFAILS
      DO 30 I = 2, 5, 3
         CALL SOLVE(1.0, -3.0, REAL(I), X1, X2, *20)
         WRITE (*, '(A, 2F6.2)') 'roots', X1, X2
         GO TO 30
   20    WRITE (*, '(A)') 'no real root'
   30 CONTINUE
      WRITE (*, '(I2, A, I2, A)') NCALLS, ' calls,', NFAILS, ' failed'
      END

      SUBROUTINE SOLVE(A, B, C, X1, X2, *)
      COMMON /STATS/ NCALLS, NFAILS
      ROOT(S) = (-B + S * SQRT(DISC)) / (2 * A)
      NCALLS = NCALLS + 1
      DISC = B**2 - 4 * A * C
      IF (DISC .LT. 0) THEN
         NFAILS = NFAILS + 1
         RETURN 1
      END IF
      X1 = ROOT(1.0)
      X2 = ROOT(-1.0)
      END

      BLOCK DATA
      COMMON /STATS/ NCALLS, NFAILS
      DATA NCALLS, NFAILS /0, 0/
      END
