// Makes many calls of one kind, so that their cost swamps that of calling main.
enum {
    CALLS = 10000
};

void bare(void) {
}

int add(int left, int right) {
    int sum = left + right;
    return sum;
}

int main(void) {
    int total = 0;
    for (int i = 0; i < CALLS; i++)
#ifdef BARE
        bare();
#else
        total = add(total, 1);
#endif
    return total % CALLS;
}
