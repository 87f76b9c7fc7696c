;; swap(&x, &y), called by hand on the stack. SP is the first free cell, so while swap runs:
;;
;;      [FP+3]  the address of y
;;      [FP+2]  the address of x
;;      [FP+1]  the return address
;;      [FP]    the caller's FP
;;      [FP-1]  kept, a local

segment: data
        x       1       3
        y       1       7
        pointer 1       0

segment: code
        load    y               ; the arguments, last first
        push
        load    x
        push
        load    back            ; the return address
        push
        load    0
        jump    swap
back:   pop                     ; the caller removes the arguments
        pop
        print   x
        print   y
        halt    0

swap:   push    FP
        load    1
        add     SP
        store   FP
        push                    ; room for kept

        load    [FP+2]          ; kept = *left
        store   pointer
        load    0
        add     [pointer]
        store   [FP-1]

        load    [FP+3]          ; *left = *right
        store   X
        load    [X]
        store   [pointer]

        load    [FP-1]          ; *right = kept
        store   [X]

        pop                     ; kept
        pop     FP
        pop     pointer         ; the return address, which is not negative
        jump    [pointer]
