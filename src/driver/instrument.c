#include "driver/instrument.h"

#include "support/array.h"
#include "support/diag.h"
#include "support/string_match.h"

#define GCOV_PATTERN "^(--?coverage|-fprofile-arcs|-ftest-coverage)$"
#define PROFILE_PATTERN "^-fprofile-instr-generate$"

static const struct {
    const char *pattern, *advice;
} unsupported_options[] = {
    {"^-fsanitize=(.*,)?(thread|memory|type|realtime|numerical|dataflow|[a-z-]+-address|hwaddress|"
     "memtag[a-z-]*|fuzzer[a-z-]*|k?cfi[a-z-]*|safe-stack|shadow-call-stack|(local-)?bounds)(,|$)|"
     "^-fsanitize-coverage=",
     "the sanitizers that work are undefined, array-bounds, leak, and address. "
     "For the others, build with clang itself"},
    {"^-f(cs-)?profile-generate|^-fprofile-use|^-fprofile-instr-generate=",
     "use -fprofile-instr-generate, and name its file in LLVM_PROFILE_FILE"},
    {"^-pg?$|^-fprofile$|^-finstrument-function|^-fxray-instrument|^-fpatchable-function-entry=[^"
     "0]",
     "calls are jumps, and have no entry to hook. Build with -g and use perf"},
    {"^-fsplit-stack$", "planned frames are not on the stack, and recursion already grows a pool"},
};

static bool has_match(const DriverOptions *options, const char *pattern) {
    EACH (const char *, flag, options->user_options)
        if (!STARTS_WITH(flag, "-D", "-I", "-W") && g_regex_match_simple(pattern, flag, 0, 0))
            return true;
    return false;
}

static const char *get_coverage_passes(const DriverOptions *options) {
    bool gcov = has_match(options, GCOV_PATTERN);
    if (has_match(options, PROFILE_PATTERN))
        return gcov ? "insert-gcov-profiling,instrprof" : "instrprof";
    return gcov ? "insert-gcov-profiling" : nullptr;
}

bool instrument_has_coverage(const DriverOptions *options) {
    return get_coverage_passes(options);
}

void instrument_apply_options(DriverOptions *options) {
    if (options->settings.stack_mode == STACK_AUTO &&
        has_match(options, "^-fsanitize=(.*,)?address"))
        options->settings.stack_mode = STACK_SHARED;
    EACH (const char *, flag, options->user_options)
        for (size_t i = 0; i < G_N_ELEMENTS(unsupported_options); i++)
            if ((g_str_has_prefix(flag, "-f") || g_str_has_prefix(flag, "-p")) &&
                g_regex_match_simple(unsupported_options[i].pattern, flag, 0, 0))
                diag_fatal(EXIT_USAGE, "'%s' is not supported: %s", flag,
                           unsupported_options[i].advice);
    EACH (const char *, flag, options->user_options)
        if (options->cross && g_regex_match_simple(GCOV_PATTERN "|" PROFILE_PATTERN, flag, 0, 0))
            diag_fatal(EXIT_USAGE,
                       "'%s' is not supported: firmware has no files to write counts to. Measure "
                       "coverage on the host, without the board's options",
                       flag);
}

void instrument_add_coverage(const DriverOptions *options, const char *object) {
    const char *passes = get_coverage_passes(options);
    if (!passes)
        return;
    g_autoptr(Ir) ir = ir_read(object);
    ir_run_passes(ir, passes, false);
    ir_write(ir, object, false);
}
