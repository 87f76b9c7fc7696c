C     COMMON seen in two shapes, blank COMMON, SAVE, EQUIVALENCE, ENTRY
C     and a computed GO TO.
      PROGRAM STORE
      INTEGER PAIR(2), FIRST
      COMMON /POINT/ PAIR
      COMMON TOTAL
      EQUIVALENCE (PAIR(1), FIRST)
      FIRST = 3
      PAIR(2) = 4
      TOTAL = 0
      DO 40 I = 1, 3
         GO TO (10, 20, 30), I
   10    CALL FLIP
         GO TO 40
   20    CALL TALLY(1.5)
         GO TO 40
   30    CALL TWICE(2.0)
   40 CONTINUE
      K = NEXT()
      K = NEXT()
      WRITE (*, '(3I4, F6.2)') PAIR, K, TOTAL
      END

      SUBROUTINE FLIP
      COMMON /POINT/ IX, IY
      CALL SWAP(IX, IY)
      END

      SUBROUTINE SWAP(I, J)
      K = I
      I = J
      J = K
      END

      SUBROUTINE TWICE(X)
      COMMON SUM
      SUM = SUM + X
      ENTRY TALLY(X)
      SUM = SUM + X
      END

      FUNCTION NEXT()
      SAVE KOUNT
      DATA KOUNT /10/
      KOUNT = KOUNT + 1
      NEXT = KOUNT
      END
