// The part of throwing and catching that a C++ personality routine would do, for code in which
// unwinding is jumps. The structures are those of the Itanium C++ ABI, as libstdc++ lays them out.
#include "../core.h"

#include <string.h>
#include <unwind.h>

typedef struct Type Type;
struct Type {
    const struct {
        void *destructors[2];
        bool (*is_pointer)(const Type *);
        bool (*is_function)(const Type *);
        bool (*can_catch)(const Type *, const Type *thrown, void **object, unsigned outer_pointers);
    } *methods;
};

// It lies just before the thrown object.
typedef struct Header {
    union {
        const Type *type;
        void *primary; // the object, if this header only depends on its own
    };
    void *destructor, *on_unexpected, *on_terminate;
    struct Header *next;
    int handlers; // negative while it is rethrown
    int selector;
    void *personality_cache[3];
    void *adjusted; // what the handler receives
    struct _Unwind_Exception exception;
} Header;

typedef struct {
    Header *caught;
    unsigned uncaught;
} ExceptionGlobals;

// One of nostack's own exceptions, while a `catch (...)` has it.
typedef struct {
    void *exception_id;
    char thrown[];
} Adopted;

ExceptionGlobals *__cxa_get_globals(void);
void *__cxa_allocate_exception(size_t bytes);
int *__cxa_init_primary_exception(void *object, const Type *type, void *destructor);
void *__cxa_begin_catch(void *exception);
[[noreturn]] void terminate(void) __asm__("_ZSt9terminatev");
// The type that the C++ library catches in order not to swallow the end of a thread.
extern const Type forced_unwind __asm__("_ZTIN10__cxxabiv115__forced_unwindE");

constexpr uint64_t PRIMARY_CLASS = 0x474E5543432B2B00; // "GNUCC++\0"
constexpr uint64_t DEPENDENT_CLASS = PRIMARY_CLASS + 1;

static Header *get_header(struct _Unwind_Exception *exception) {
    return (Header *)(exception + 1) - 1;
}

static bool is_cxx(const struct _Unwind_Exception *exception) {
    return exception->exception_class == PRIMARY_CLASS ||
           exception->exception_class == DEPENDENT_CLASS;
}

static bool is_own(const void *exception) {
    return (uintptr_t)exception < NS_FIRST_NATIVE_EXCEPTION;
}

static bool can_catch(const Type *type, struct _Unwind_Exception *exception) {
    if (is_own(exception))
        return !type || type == &forced_unwind;
    // The unwinder keeps a function in private_1 if the unwinding is forced.
    if (!is_cxx(exception))
        return !type || (type == &forced_unwind && exception->private_1);
    Header *header = get_header(exception);
    void *object = exception->exception_class == DEPENDENT_CLASS ? header->primary : header + 1;
    const Type *thrown = ((Header *)object)[-1].type;
    if (type && thrown->methods->is_pointer(thrown))
        object = *(void **)object;
    if (type && !type->methods->can_catch(type, thrown, &object, 1))
        return false;
    header->adjusted = object;
    return true;
}

int ns_exception_select(int selector, void *exception, const void *type, int clause_selector) {
    return selector ? selector : can_catch(type, exception) ? clause_selector : 0;
}

void ns_exception_terminate(void *exception) {
    __cxa_begin_catch(ns_exception_adopt(exception, nullptr, 0));
    terminate();
}

void ns_exception_rethrow(void *exception) {
    _Unwind_Resume_or_Rethrow(exception);
    ns_exception_terminate(exception);
}

void *ns_exception_start(void *object, const void *type, void *destructor) {
    int *references = __cxa_init_primary_exception(object, type, destructor);
    *references = 1;
    __cxa_get_globals()->uncaught++;
    Header *header = (Header *)object - 1;
    header->adjusted = object;
    return &header->exception;
}

void *ns_exception_adopt(void *exception, const void *exception_buffer, size_t bytes) {
    if (!is_own(exception))
        return exception;
    Adopted *adopted = __cxa_allocate_exception(sizeof *adopted + bytes);
    adopted->exception_id = exception;
    if (bytes)
        memcpy(adopted->thrown, exception_buffer, bytes);
    return ns_exception_start(adopted, &forced_unwind, nullptr);
}

void *ns_exception_again(void *exception_buffer, size_t bytes) {
    ExceptionGlobals *globals = __cxa_get_globals();
    Header *header = globals->caught;
    if (!header)
        terminate();
    // Its object is not marked as rethrown, so it ends with the handler.
    if (header->exception.exception_class == PRIMARY_CLASS && header->type == &forced_unwind) {
        const Adopted *adopted = (Adopted *)(header + 1);
        if (bytes)
            memcpy(exception_buffer, adopted->thrown, bytes);
        return adopted->exception_id;
    }
    globals->uncaught++;
    if (is_cxx(&header->exception))
        header->handlers = -header->handlers;
    else
        globals->caught = nullptr;
    return &header->exception;
}

void ns_exception_swap(void *state) {
    ExceptionGlobals *globals = __cxa_get_globals(), previous = *globals;
    *globals = *(ExceptionGlobals *)state;
    *(ExceptionGlobals *)state = previous;
}
