"""The programs that are measured: a driver in programs/, and code from a Debian package."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, run

HERE = Path(__file__).resolve().parent
OUT = BUILD / "bench" / "plain"
GCC = OUT / "gcc"
GCC_ARCHIVE = Path("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz")
# Boards must not see the rest of /usr/include.
HEADERS = ["stb", "qoi.h", "xxhash.h", "uthash.h", "jsmn.h"]
DUKTAPE = Path("/usr/share/duktape")

HOST, BOARDS_32, ALL_BOARDS = (), ("mps2-an385", "rv32-virt"), ("mps2-an385", "rv32-virt",
                                                                "atmega2560")


@dataclass
class Program:
    name: str
    boards: tuple = HOST
    more: tuple = ()  # sources and options
    held_out: bool = False  # never looked at while tuning
    recursion: bool = False  # our own, and all calls

    @property
    def arguments(self):
        return ["-w", "-DNDEBUG", f"-I{OUT / 'include'}", HERE / "main.c", HERE / "inputs.c",
                HERE / "programs" / f"{self.name}.c", *self.more]


def libiberty(*names):
    have = ["STDLIB_H", "STRING_H", "LIMITS_H", "STDINT_H", "ALLOCA_H", "UINTPTR_T", "MEMCPY",
            "DECL_BASENAME"]
    return (f"-I{GCC / 'include'}", "-std=gnu11", "-DSTDC_HEADERS", "-D_REGEX_RE_COMP",
            *(f"-DHAVE_{name}" for name in have),
            *(GCC / "libiberty" / f"{name}.c" for name in names))


ZLIB = ("-std=gnu17", f"-I{GCC / 'zlib'}", *(GCC / "zlib" / f"{name}.c" for name in [
    "adler32", "compress", "crc32", "deflate", "inffast", "inflate", "inftrees", "trees",
    "uncompr", "zutil"]))

PROGRAMS = [
    Program("png_decode", BOARDS_32),
    Program("png_encode", BOARDS_32, held_out=True),
    Program("jpeg_decode", BOARDS_32),
    Program("jpeg_encode", BOARDS_32),
    Program("resize", BOARDS_32, held_out=True),
    Program("dxt", BOARDS_32),
    Program("qoi", BOARDS_32, held_out=True),
    Program("truetype"),
    Program("vorbis", held_out=True),
    Program("perlin", ALL_BOARDS, held_out=True),
    Program("rect_pack", BOARDS_32),  # its 1 << 30 is undefined with an int of 16 bits
    Program("sprintf", BOARDS_32),
    Program("c_lexer", ALL_BOARDS, held_out=True),
    Program("jsmn", ALL_BOARDS),
    Program("regex", more=libiberty("regex")),
    Program("demangle", more=libiberty("cp-demangle")),
    Program("duktape", more=(f"-I{DUKTAPE}", DUKTAPE / "duktape.c")),
    Program("xxhash", BOARDS_32),
    Program("md5", ALL_BOARDS, libiberty("md5")),
    Program("sha1", ALL_BOARDS, libiberty("sha1"), held_out=True),
    Program("stb_ds", BOARDS_32),
    Program("uthash", BOARDS_32),
    Program("hashtab", BOARDS_32, libiberty("hashtab"), held_out=True),
    Program("splay_tree", ALL_BOARDS, libiberty("splay-tree")),
    Program("fibheap", more=libiberty("fibheap"), held_out=True),
    Program("drivers", ALL_BOARDS),
    Program("deflate", BOARDS_32, ZLIB),
    Program("inflate", BOARDS_32, ZLIB),
    *(Program(name, recursion=True) for name in ["ackermann", "fibonacci", "tree_walk", "descent"]),
]


def unpack():
    """Gathers the packages' headers and sources under build/, on first use."""
    include = OUT / "include"
    if (include / "config.h").exists():
        return
    shutil.rmtree(include, ignore_errors=True)
    include.mkdir(parents=True)
    GCC.mkdir(exist_ok=True)
    run("tar", "xf", GCC_ARCHIVE, "-C", GCC, "--strip-components=1",
        *(f"gcc-12.2.0/{directory}" for directory in ["include", "libiberty", "zlib"]))
    for header in HEADERS:
        (include / header).symlink_to(Path("/usr/include") / header)
    (include / "libiberty").symlink_to(GCC / "include")
    (include / "config.h").touch()
