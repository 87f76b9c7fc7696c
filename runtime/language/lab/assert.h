// <assert.h> for the lab's machine: a failed assertion is a fault, with a backtrace.
_Noreturn void __lab_fault(const char *format, ...);

#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __lab_fault("assertion failed: %s", #condition))
#endif
#define static_assert _Static_assert
