C     Procedure arguments, passed on and intrinsic too, and alternate
C     returns through a procedure argument.
      PROGRAM PASS
      EXTERNAL CUBE, SIGNUM
      INTRINSIC COS
      WRITE (*, '(2F9.4)') OUTER(CUBE, 1.5), OUTER(COS, 0.5)
      DO 30 I = -1, 1
         CALL RELAY(SIGNUM, I, *10, *20)
         WRITE (*, '(A)') 'zero'
         GO TO 30
   10    WRITE (*, '(A)') 'negative'
         GO TO 30
   20    WRITE (*, '(A)') 'positive'
   30 CONTINUE
      END

      FUNCTION OUTER(F, X)
      EXTERNAL F
      OUTER = AGAIN(F, X) + F(X)
      END

      FUNCTION AGAIN(F, X)
      AGAIN = F(F(X))
      END

      FUNCTION CUBE(X)
      SQ(Y) = Y * Y
      CUBE = SQ(X) * X
      END

      SUBROUTINE RELAY(S, N, *, *)
      CALL S(N, *1, *2)
      RETURN
    1 RETURN 1
    2 RETURN 2
      END

      SUBROUTINE SIGNUM(N, *, *)
      IF (N) 1, 2, 3
    1 RETURN 1
    2 RETURN
    3 RETURN 2
      END
