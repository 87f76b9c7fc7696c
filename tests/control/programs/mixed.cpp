extern "C" void throw_and_catch_in_c();

static int steps;

struct Step {
    ~Step() {
        throw_and_catch_in_c();
        steps++;
    }
};

extern "C" int through_cxx(void (*inner)()) {
    if (!inner)
        return steps;
    Step outer;
    try {
        Step middle;
        inner();
    } catch (long) {
        return -1;
    } catch (...) {
        Step handler;
        throw;
    }
    return -1;
}

extern "C" void throw_in_cxx() {
    throw 7;
}

extern "C" int catch_in_cxx(void (*inner)()) {
    try {
        inner();
    } catch (const char *) {
        return -1;
    } catch (int number) {
        return number;
    }
    return -1;
}
