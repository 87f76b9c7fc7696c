;; Reads a count and that many numbers, and prints their sum. It uses only the course's eight
;; instructions, so it walks along the array by rewriting its own `read` and `add`.

segment: data
        count   1       0
        sum     1       0
        one     1       1
        values  50      0

segment: code
        read    count           ; 0
loop:   load    0               ; 2
        subtract count          ; 4
        jump    done            ; 6
        read    values          ; 8, with its operand in cell 9
        load    0               ; 10
        add     values          ; 12, with its operand in cell 13
        add     sum
        store   sum
        load    1
        add     9
        store   9
        store   13
        load    0
        add     count
        subtract one
        store   count
        jump    loop
done:   print   sum
        halt    0
