#pragma once

// Adds the squares of the numbers up to `last`, which a task gives one at a time.
long sum_of_squares(int last);
