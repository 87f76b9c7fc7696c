// Counts the solutions of the eight queens problem.
#include <stdio.h>
#include <stdlib.h>

static int columns[8];

static int is_safe(int row, int column) {
    for (int i = 0; i < row; i++)
        if (columns[i] == column || abs(columns[i] - column) == row - i)
            return 0;
    return 1;
}

static int count_solutions(int row) {
    int count = row == 8;
    for (int column = 0; row < 8 && column < 8; column++)
        if (is_safe(row, column)) {
            columns[row] = column;
            count += count_solutions(row + 1);
        }
    return count;
}

int main(void) {
    printf("%d\n", count_solutions(0));
    return 0;
}
