"""Random programs whose functions call each other through pointers, and take every path."""

import random
import re
from collections.abc import Collection

MAX_DEPTH = 3
PRELUDE = """#include <stdarg.h>
#include <stdint.h>
typedef int (*fn)(int);
#define NOINLINE __attribute__((noinline))
static volatile int zero, sink;
"""

# A pattern is the declarations, then the statements, with which a function calls both A and B.
# `@` becomes a unique suffix, and `#` a small number.
PLAIN_PATTERNS = {
    "direct": ("", "x += A(x); x += B(x);"),
    "variable": ("static fn volatile p@;", "p@ = A; x += p@(x); p@ = B; x += p@(x);"),
    "initialised": ("static fn volatile p@ = A, q@ = B;", "x += p@(x); x += q@(x);"),
    "choice": ("", "for (int i = zero; i < 2; i++) x += (i ? A : B)(x);"),
    "table": ("static const fn t@[] = {A, B, A};", "for (int i = zero; i < 3; i++) x += t@[i](x);"),
    "biased": ("static const fn t@[] = {A, B};"
               " static NOINLINE int c@(int i) { return t@[i - #](i); }",
               "x += c@(zero + #); x += c@(zero + # + 1);"),
    "grid": ("static fn t@[2][3] = {{0, A, 0}, {0, 0, B}};",
             "for (int i = zero; i < 2; i++) x += t@[i][i + 1](x);"),
    "records": ("static const struct r@ { const char *name; char key; fn run; } t@[] = "
                '{{"a", 1, A}, {"b", 2, B}, {0}};',
                "for (const struct r@ *r = t@ + zero; r->name; r++) x += r->run(r->key);"),
    "element": ("static fn before@[3] = {A}, t@[] = {A, A, B}; static NOINLINE fn *c@(int i)"
                " { return before@[i] ? &t@[i] : &t@[i + 1]; }",
                "x += (*c@(zero))(x); x += (*c@(zero + 1))(x);"),
    "local table": ("", "{ fn t[] = {A, B, B}; x += t[zero](x); x += t[zero + 1](x); }"),
    "callback": ("static NOINLINE int c@(int x, fn f) { return f(x) + 1; }",
                 "x += c@(x, A); x += c@(x, B);"),
    "tail callback": ("static NOINLINE int c@(fn f, int x) { return f(x); }",
                      "x += c@(A, x); x += c@(B, x);"),
    "late argument": ("NOINLINE int c@(long a, long b, long c, long d, long e, long f, long g,"
                      " long h, long i, fn k)"
                      " { return k(a + b + c + d + e + f + g + h + i) + 1; }",
                      "x += c@(x, 1, 2, 3, 4, 5, 6, 7, 8, A) + c@(8, 7, 6, 5, 4, 3, 2, 1, x, B);"),
    "variadic": ("static NOINLINE int c@(int n, ...) { va_list a; va_start(a, n); int x = 0;"
                 " while (n--) x += va_arg(a, fn)(x); va_end(a); return x; }",
                 "x += c@(9, A, A, A, A, A, A, A, A, B);"),
    "result": ("static NOINLINE fn c@(int i) { return i ? A : B; }",
               "x += c@(zero)(x); x += c@(zero + 1)(x);"),
    "out parameter": ("static NOINLINE void c@(fn *to, int i) { if (i) *to = B; }",
                      "{ fn f = A; c@(&f, zero); x += f(x); c@(&f, zero + 1); x += f(x); }"),
    "driver": ("struct o@ { fn open, read; }; struct d@ { int id; const struct o@ *ops; };"
               " static const struct o@ o@ = {A, B}; static struct d@ d@ = {1, &o@};"
               " NOINLINE int c@(struct d@ *d) { return d->ops->open(1) + d->ops->read(d->id); }",
               "x += c@(&d@);"),
    "by value": ("struct s@ { int pad[5]; fn f; };"
                 " NOINLINE int c@(struct s@ s) { return s.f(1) + 1; }",
                 "x += c@((struct s@){{x}, A}); x += c@((struct s@){{x}, B});"),
    "copied": ("struct s@ { long pad[20]; fn f; };"
               " static struct s@ a@ = {{1}, A}, b@ = {{2}, B}, t@;"
               " NOINLINE void c@(struct s@ *to, const struct s@ *from) { *to = *from; }",
               "c@(&t@, &a@); x += t@.f(x); c@(&t@, &b@); x += t@.f(x);"),
    "bytes": ("static NOINLINE void c@(volatile char *to, const char *from, int n)"
              " { while (n--) *to++ = *from++; } static fn a@[] = {A, B};",
              "{ fn t[2]; c@((char *)t, (char *)a@, sizeof t); x += t[0](x); x += t[1](x); }"),
    "list": ("static struct n@ { struct n@ *next; fn f; } *h@;"
             " static NOINLINE void c@(struct n@ *n, fn f) { n->f = f; n->next = h@; h@ = n; }",
             "{ struct n@ a, b; h@ = 0; c@(&a, A); c@(&b, B);"
             " for (struct n@ *n = h@; n; n = n->next) x += n->f(x); }"),
    "ring": ("static struct { unsigned char in, out; struct { fn f; int a; } e[4]; } r@;"
             " static NOINLINE void c@(fn f) { r@.e[r@.in++ % 4].f = f; }",
             "c@(A); c@(B); while (r@.in != r@.out) x += r@.e[r@.out++ % 4].f(x);"),
    "integer": ("static volatile uintptr_t u@;",
                "u@ = (uintptr_t)A; x += ((fn)u@)(x); u@ = (uintptr_t)B; x += ((fn)u@)(x);"),
    "states": ("struct s@ { void (*step)(struct s@ *); int x; };"
               " static void b@(struct s@ *s) { s->x += B(1); s->step = 0; }"
               " static void a@(struct s@ *s) { s->x += A(1); s->step = b@; }",
               "{ volatile struct s@ s = {a@, x}; while (s.step) s.step((struct s@ *)&s); }"),
    "switch": ("", "for (int i = zero; i < 12; i++) switch (i) { case 1: x += A(x); break;"
               " case 2: sink = 5; break; case 3: sink ^= x; case 4: sink += 3; break;"
               " case 5: x -= sink; break; case 6: x *= sink; break; case 7: zero = 0; break;"
               " case 8: sink--; break; case 9: sink <<= 1; break; case 10: x += B(x); }"),
    "labels": ("static NOINLINE int c@(int x) { static void *const t[] = {&&a, &&b, &&end};"
               " goto *t[zero]; a: x += A(x); goto *t[zero + 1]; b: x += B(x); goto *t[zero + 2];"
               " end: return x; }", "x += c@(x);"),
}

# A disguise is the declarations and statements that encode the address of B, and an expression that
# rebuilds it. The analysis may report such a call as unresolved, but must not drop B.
INTEGER = "static volatile uintptr_t u@, v@, k@ = 0x5a5a;"
BIASED_TABLE = "static %s fn t@[] = {A, B, A}; static volatile int i@ = 1 + %d;"
PACKED = "struct __attribute__((packed)) s@ { char tag; fn f; };"
VARIADIC = ("static NOINLINE fn c@(int n, ...) { va_list a; va_start(a, n);"
            " while (n--) va_arg(a, int); fn f = va_arg(a, fn); va_end(a); return f; }")
OBJECT = "static struct s@ { int key; fn f; } o@[3];" + INTEGER
DISGUISES = {
    "xor": (INTEGER, "u@ = (uintptr_t)B ^ k@;", "(fn)(u@ ^ k@)"),
    "sum": (INTEGER, "u@ = (uintptr_t)B; u@ += 0x1230;", "(fn)(u@ - 0x1230)"),
    "complement": (INTEGER, "u@ = ~(uintptr_t)B;", "(fn)~u@"),
    "product": (INTEGER, "u@ = (uintptr_t)B * 3;", "(fn)(u@ * (uintptr_t)0xaaaaaaaaaaaaaaab)"),
    "halves": (INTEGER, "u@ = (uintptr_t)B >> 8; v@ = (uintptr_t)B & 255;", "(fn)(u@ << 8 | v@)"),
    "offset": (INTEGER, "u@ = (uintptr_t)B - (uintptr_t)A;", "(fn)((uintptr_t)A + u@)"),
    "wide integer": ("static volatile uint64_t u@;", "u@ = (uint64_t)(uintptr_t)B << 12;",
                     "(fn)(uintptr_t)(u@ >> 12)"),
    "double": ("static volatile double d@;", "d@ = (uintptr_t)B;", "(fn)(uintptr_t)d@"),
    "bit field": ("static volatile struct { uint64_t tag : 3, address : 32; } s@;",
                  "s@.address = (uintptr_t)B;", "(fn)(uintptr_t)s@.address"),
    "bits": (INTEGER, "u@ = (uintptr_t)B; v@ = 0;"
             " for (uintptr_t bit = 1; bit; bit <<= 1) if (u@ & bit) v@ |= bit;", "(fn)v@"),
    "digits": (INTEGER + " static const volatile char t@[] = {0, 1, 2, 3};",
               "u@ = (uintptr_t)B; v@ = 0; for (unsigned i = 0; i < 8 * sizeof u@; i += 2)"
               " v@ += (uintptr_t)t@[u@ >> i & 3] << i;", "(fn)v@"),
    "reversed bytes": ("static volatile union { fn f; char c[sizeof(fn)]; } a@, b@;"
                       " static volatile char t@[sizeof(fn)];",
                       "a@.f = B; for (int i = zero; i < sizeof(fn); i++)"
                       " t@[sizeof(fn) - 1 - i] = a@.c[i]; for (int i = zero; i < sizeof(fn); i++)"
                       " b@.c[i] = t@[sizeof(fn) - 1 - i];", "b@.f"),
    "unaligned copy": ("char bytes@[16]; fn f@ = B, g@;"
                       " static NOINLINE void c@(void *to, void *from)"
                       " { __builtin_memcpy(to, from, sizeof(fn)); }",
                       "c@(bytes@ + zero + #, &f@); c@(&g@, bytes@ + zero + #);", "g@"),
    "packed": (PACKED + " static volatile struct s@ s@;", "s@.f = B;", "s@.f"),
    "packed table": (PACKED + " struct s@ t@[] = {{1, A}, {2, B}};", "", "t@[zero + 1].f"),
    **{f"bias of {bias}": (BIASED_TABLE % (qualifier, bias), "", f"t@[i@ - ({bias})]")
       for qualifier, bias in [("const", 9), ("volatile", 40), ("const", 1000), ("const", -300)]},
    **{f"{count} variable arguments": (VARIADIC, "", f"c@({count}, {'x, ' * count}B)")
       for count in (15, 33, 70)},
    "object handle": (OBJECT, "o@[zero + 1].f = B; u@ = (uint8_t)(uintptr_t)&o@[zero + 1];"
                      " v@ = (uintptr_t)&o@[zero + 1] >> 8;", "((struct s@ *)(v@ << 8 | u@))->f"),
    "tagged object": (OBJECT, "o@[1].f = B; u@ = (uintptr_t)&o@[1] * 2 + 1; v@ = (uintptr_t)o@;",
                      "((struct s@ *)(u@ / 2 | (v@ & ~(UINTPTR_MAX / 2))))->f"),
    "object offset": (OBJECT + " static char base@[4];",
                      "o@[1].f = B; u@ = (uintptr_t)&o@[1] - (uintptr_t)base@;",
                      "((struct s@ *)((uintptr_t)base@ + u@))->f"),
    "fixed data address": ("", "*(fn volatile *)FREE_RAM = B;", "*(fn volatile *)FREE_RAM"),
    "fixed data index": (INTEGER, "u@ = FREE_RAM; ((fn volatile *)u@)[zero + 1] = B;",
                         "((fn volatile *)FREE_RAM)[1]"),
    "fixed code address": ('__attribute__((section(".fixed"), used)) int fixed(int x)'
                           " { return B(x) + 1; }", "", "(fn)FIXED_CODE"),
}

# Each of these calls both A and the disguised pointer D from one instruction.
MIXTURES = {
    "alone": ("", "x += A(x); x += (D)(x);"),
    "variable": ("static fn volatile p@ = A;",
                 "for (int i = zero; i < 2; i++) { x += p@(x); p@ = D; }"),
    "choice": ("", "for (int i = zero; i < 2; i++) { fn volatile f = i ? A : D; x += f(x); }"),
    "register": ("static NOINLINE int m@(int x, int i) { return (i ? A : D)(x) + 1; }",
                 "x += m@(x, zero) + m@(x, zero + 1);"),
    "callback": ("static NOINLINE int m@(int x, fn f) { return f(x) + 1; }",
                 "x += m@(x, A); x += m@(x, D);"),
    "slot": ("static fn p@[] = {A, A};",
             "p@[zero + 1] = D; for (int i = zero; i < 2; i++) x += p@[i](x);"),
}
# A second call of B defeats an analysis that only accounts for functions that reach no call.
DECOY = ("static fn volatile decoy@ = B;", "x += decoy@(x);")

# These call into the libraries, whose deepest paths the program does not take.
LIBRARY_PATTERNS = {
    "printf": ("int printf(const char *, ...);",
               'printf("%d %s %lx %f\\n", A(x), "text", (long)B(x), x / 3.0);'),
    "snprintf": ("int snprintf(char *, __SIZE_TYPE__, const char *, ...);",
                 '{ char t[24]; x += snprintf(t, sizeof t, "%5d %e", A(x), B(x) * 0.1); }'),
    "float": ("double sqrt(double), sin(double);", "x += sqrt(A(x) & 63) * sin(B(x)) + 0.5f * x;"),
    "divide": ("", "x += ((long long)A(x) << 20) / (B(x) | 1) % (zero + 77);"),
    "heap": ("void *malloc(__SIZE_TYPE__); void free(void *);"
             " static NOINLINE fn *c@(fn f) { fn *p = malloc(2 * sizeof f); p[1] = f; return p; }",
             "{ fn *a = c@(A), *b = c@(B); x += a[1](x) + b[1](x); free(a); free(b); }"),
    "bsearch": ("void *bsearch(const void *, const void *, __SIZE_TYPE__, __SIZE_TYPE__,"
                " int (*)(const void *, const void *)); static int c@(const void *a, const void *b)"
                " { sink = A(1) + B(2); return *(const char *)a - *(const char *)b; }",
                'x += !bsearch("c", "abcde", 5, 1, c@);'),
}


def make_disguised_pattern(generator: random.Random, disguise: str) -> tuple[str, str]:
    declarations, setup, expression = DISGUISES[disguise]
    mixture = [re.sub(r"\bD\b", expression, text)
               for text in generator.choice(list(MIXTURES.values()))]
    decoy = DECOY if generator.random() < 0.7 else ("", "")
    return f"{declarations} {mixture[0]} {decoy[0]}", f"{setup} {mixture[1]} {decoy[1]}"


def generate_program(seed: int, libraries: bool = False, patterns: list[str] | None = None,
                     excluded: Collection[str] = (), disguise: str | None = None) -> str:
    """The source of a tree of up to 15 functions. With no `libraries`, a run takes the deepest
    path. One function uses `disguise`, which may need FREE_RAM and FIXED_CODE to be defined."""
    generator = random.Random(seed)
    templates = PLAIN_PATTERNS | LIBRARY_PATTERNS
    patterns = [pattern for pattern in patterns or (templates if libraries else PLAIN_PATTERNS)
                if pattern not in excluded]
    required = {MAX_DEPTH: "printf"} if libraries else {}
    if disguise:
        templates[disguise] = make_disguised_pattern(generator, disguise)
        required[generator.randint(1, MAX_DEPTH)] = disguise
    lines = [PRELUDE]

    def add_function(depth: int) -> str:
        body = ""
        if depth and (depth == MAX_DEPTH or required or generator.random() < 0.8):
            pattern = required.pop(depth, None) or generator.choice(patterns)
            if pattern == "bsearch":  # a second use below this one would be recursion
                patterns.remove(pattern)
            values = {"A": add_function(depth - 1), "B": add_function(depth - 1)}
            values |= {"@": f"_{len(lines)}", "#": str(1 + (seed + len(lines)) % 7)}
            declarations, body = (re.sub(r"\b[AB]\b|[@#]", lambda match: values[match[0]], text)
                                  for text in templates[pattern])
            lines.append(f"// {pattern}\n{declarations}")
        name = f"f{len(lines)}"
        if generator.random() < 0.8:
            body = (f"volatile char b[{generator.randint(1, 150)}]; b[zero] = x; {body}"
                    " x += b[zero];")
        lines.append(f"{generator.choice(['static', 'static NOINLINE', 'NOINLINE'])} int {name}"
                     f"(int x) {{ {body} return x + {len(lines)}; }}")
        return name

    lines.append(f"int main(void) {{ sink = {add_function(MAX_DEPTH)}(zero); return 0; }}\n")
    return "\n".join(lines)
