"""The pools of recursion and variable-length arrays on a host."""

from pathlib import Path

import pytest

from harness import nostack, run

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    program = tmp_path_factory.mktemp("pools") / "pools"
    nostack("cc", "-O2", "-Wall", "-Werror", "-pthread", HERE / "pools.c", "-o", program)
    return program


@pytest.mark.parametrize("case", ["shallow_tasks", "deep_tasks", "threads_and_signals",
                                  "jump_from_handler", "jump_at_any_time"])
def test_pools_return_their_memory(pools, case):
    assert run(pools, case, timeout=120).stdout == "ok\n"


def test_leak_sanitizer_reports_only_the_real_leak(tmp_path):
    (tmp_path / "main.c").write_text("""
        #include <nostack/task.h>
        #include <stdlib.h>
        static void hold(int depth, void (*at_bottom)(void)) {
            void *volatile block = malloc(10);
            depth ? hold(depth - 1, at_bottom) : at_bottom();
            free(block);
        }
        static void run_task(void *) { hold(20000, ns_suspend); }
        static void hold_then_exit(int depth) {
            void *volatile block = malloc(10);
            depth ? hold_then_exit(depth - 1) : exit(0);
            free(block);
        }
        int main(void) {
            static NS_TASK_MEMORY(memory, run_task, 1);
            static void *volatile leaked;
            leaked = malloc(1234);
            leaked = nullptr;
            ns_resume(ns_task_init_at(memory, 0, run_task, nullptr));
            hold_then_exit(20000);
        }""")
    nostack("cc", "-O1", "-fsanitize=leak", "main.c", "-o", "main", cwd=tmp_path)
    assert "1234 byte(s) leaked in 1 allocation(s)" in run(tmp_path / "main", status=23).stderr


def test_a_thread_outlives_an_unloaded_library(tmp_path):
    (tmp_path / "library.c").write_text("""
        #include <nostack/task.h>
        static volatile int depth_sum;
        static void recurse(int depth) {
            depth ? recurse(depth - 1) : ns_suspend();
            depth_sum += depth;
        }
        static void run_task(void *) { recurse(1000); }
        int compute(void) {
            NS_TASK_MEMORY(memory, run_task, 1);
            for (ns_task *task = ns_task_init_at(memory, 0, run_task, nullptr); ns_resume(task);) {}
            return depth_sum;
        }""")
    (tmp_path / "main.c").write_text("""
        #include <dlfcn.h>
        #include <pthread.h>
        static void *load_and_unload(void *) {
            for (int round = 0; round < 1100; round++) {
                void *library = dlopen("./library.so", RTLD_NOW);
                if (((int (*)(void))dlsym(library, "compute"))() != 500500 || dlclose(library))
                    return library;
            }
            return nullptr;
        }
        int main(void) {
            pthread_t thread;
            void *failure;
            return pthread_create(&thread, nullptr, load_and_unload, nullptr) ||
                   pthread_join(thread, &failure) || failure;
        }""")
    nostack("cc", "-O2", "-shared", "-fPIC", "library.c", "-o", "library.so", cwd=tmp_path)
    run("gcc", "main.c", "-o", "main", cwd=tmp_path)
    run("sh", "-c", "ulimit -v 200000; exec ./main", cwd=tmp_path)
