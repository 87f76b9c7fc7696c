"""--rtos=freertos: the API, its scheduling, the memory of its tasks, and its errors."""

import json
import re
import shutil
from pathlib import Path

import pytest

import kernel_model
from harness import EVERYTHING, ROOT, nostack, run

HERE = Path(__file__).parent
RTOS = ["--rtos=freertos", f"-I{HERE}"]
M3 = ["--board=mps2-an385", "-Os"]
HOOKS = ["-DconfigUSE_IDLE_HOOK=1", "-DconfigUSE_TICK_HOOK=1"]
LARGE_HEAP = "-DconfigTOTAL_HEAP_SIZE=20000"
CORES = [("microbit", "-Os"), ("rv32-virt", "-O2"), ("mps2-an385", "-Os"), ("mps2-an386", "-O2"),
         ("mps2-an505", "-O0"), ("mps3-an547", "-O1")]


def run_firmware(*arguments, **options):
    return nostack("run", *RTOS, "--list-tasks", *arguments, input="", timeout=120, **options)


def check_passes(*arguments):
    result = run_firmware(*arguments)
    assert "passed" in result.stdout + result.stderr
    return result


def list_shared_tasks(result):
    return re.findall(r"^task '(.*)': a frame", result.stderr, re.MULTILINE)


def write_program(directory, text, name="program.c"):
    (directory / name).write_text('#include "support.h"\n' + text)
    return directory / name


@pytest.mark.parametrize("board, level", CORES if EVERYTHING else CORES[:2])
def test_each_call(board, level):
    result = check_passes(f"--board={board}", level, "--verify", *HOOKS,
                          "-DconfigUSE_MALLOC_FAILED_HOOK=1",
                          *([LARGE_HEAP] if board == "rv32-virt" else []), HERE / "api.c")
    assert "run_timer_task has no bound" not in result.stderr or board == "rv32-virt"


@pytest.mark.parametrize("seed", range(60 if EVERYTHING else 2))
def test_generated_program_follows_the_model(seed, tmp_path):
    program = kernel_model.generate_program(seed)
    (tmp_path / "program.c").write_text(kernel_model.write_program(program))
    board = "rv32-virt" if seed % 4 in (1, 2) else "mps2-an385"
    result = run_firmware(f"--board={board}", "-Os", LARGE_HEAP, tmp_path / "program.c")
    shared_tasks = set(map(int, list_shared_tasks(result)))
    assert shared_tasks or seed != 0
    trace = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    assert "at least" not in result.stderr
    assert trace == kernel_model.Model(program, shared_tasks).run()


@pytest.mark.parametrize("board, level, shares", [
    ("mps2-an386", "-O2", 1), *([("mps2-an385", "-Os", 1), ("mps2-an386", "-Os", 0),
                                 ("mps2-an385", "-O0", 1)] if EVERYTHING else [])])
def test_interrupt_storm(board, level, shares):
    result = check_passes(f"--board={board}", level, LARGE_HEAP, "-DconfigTICK_RATE_HZ=1000",
                          f"-DconfigNOSTACK_SHARE_STACKS={shares}", HERE / "storm.c")
    assert len(list_shared_tasks(result)) == 11 * shares


@pytest.mark.parametrize("board", ["mps2-an385", "rv32-virt"][:1 + EVERYTHING])
def test_stacks_are_shared_only_where_time_slices_still_work(board):
    result = check_passes(f"--board={board}", "-Os", "-g", "--verify", LARGE_HEAP,
                          "-DconfigTICK_RATE_HZ=2000", HERE / "sharing.c")
    assert list_shared_tasks(result) == ["shared poll", "shared mutex", "shared poll",
                                         "shared victim"]


def test_tickless_idle():
    check_passes(*M3, *HOOKS, "-DconfigUSE_TICKLESS_IDLE=1", HERE / "tickless.c")


def test_cooperative_scheduling(tmp_path):
    check_passes(*M3, "-DconfigUSE_PREEMPTION=0", write_program(tmp_path, """
        static volatile int step;
        static void count_step(void *unused) { vTaskDelay(1); step++; vTaskDelete(NULL); }
        static void spin(void *unused) {
            for (TickType_t start = xTaskGetTickCount(); xTaskGetTickCount() - start < 3;)
                CHECK(!step);
            taskYIELD();
            CHECK(step);
            pass_test();
        }
        int main(void) {
            xTaskCreate(count_step, "", 1, NULL, 2, NULL);
            xTaskCreate(spin, "", 1, NULL, 1, NULL);
            vTaskStartScheduler();
        }"""))


def test_static_stacks_have_their_proven_size(tmp_path):
    """The buffers are far too large or too small, and the high-water mark tests each bound."""
    source = write_program(tmp_path, """
        static StackType_t large[3][50000], small[1];
        static StaticTask_t tasks[4];
        static void fill_stack(void *index) {
            volatile char bytes[600];
            for (int i = 0; i < 600; i++)
                bytes[i] = (char)(uintptr_t)index;
            vTaskDelay(4 - (uintptr_t)index);
            CHECK(bytes[0] == (char)(uintptr_t)index && uxTaskGetStackHighWaterMark(NULL) < 60);
            if (!index)
                pass_test();
            vTaskSuspend(NULL);
        }
        int main(void) {
            for (uintptr_t i = 0; i < 3; i++)
                xTaskCreateStatic(fill_stack, "", 50000, (void *)i, 1 + i, large[i], &tasks[i]);
            xTaskCreateStatic(fill_stack, "", 1, (void *)3, 4, small, &tasks[3]);
            vTaskStartScheduler();
        }""")
    options = [*M3, "-DconfigSUPPORT_DYNAMIC_ALLOCATION=0", "--max-ram=6K", source]
    check_passes(*options)
    nostack("cc", *RTOS, *options, "-o", tmp_path / "program.elf")
    entries = json.loads(nostack("check", "--json", tmp_path / "program.elf").stdout)["entries"]
    (task,) = [entry for entry in entries if "fill_stack" in entry["function"]]
    assert re.search(rf"fill_stack +a private stack of {task['provided_bytes'] + 8} bytes",
                     nostack("report", tmp_path / "program.elf").stdout)
    assert 600 < task["needed_bytes"] <= task["provided_bytes"] < task["needed_bytes"] + 8


def test_stack_with_no_bound_gets_the_requested_depth(tmp_path):
    result = check_passes(*M3, write_program(tmp_path, """
        static volatile int depth = 20;
        __attribute__((noinline)) static int recurse(int count) {
            volatile char bytes[300] = {1};
            return count ? recurse(count - 1) + bytes[0] : (vTaskDelay(1), 0);
        }
        static void run(void *unused) { CHECK(recurse(depth) == 20); pass_test(); }
        int main(void) { xTaskCreate(run, "", 1800, NULL, 1, NULL); vTaskStartScheduler(); }"""))
    assert "the stack of the task run has no bound" in result.stderr


def test_separate_files_with_own_heap_and_gcc_library(tmp_path):
    """Two objects start the scheduler, the link has no -I, and tasks block in gcc's code."""
    library = tmp_path / "library.c"
    library.write_text("""
        #include <FreeRTOS.h>
        #include <task.h>
        int sum_slowly(int count) {
            volatile char bytes[300] = {0};
            for (int i = 1; i <= count; i++, vTaskDelay(1))
                bytes[0] += i;
            return bytes[0];
        }""")
    run("arm-none-eabi-gcc", "-mcpu=cortex-m3", "-Os", f"-I{HERE}", f"-I{ROOT}/include/freertos",
        "-c", library, cwd=tmp_path)
    (tmp_path / "other.cpp").write_text("""
        #include <FreeRTOS.h>
        #include <event_groups.h>
        #include <message_buffer.h>
        #include <semphr.h>
        extern "C" void start_later() { vTaskStartScheduler(); }""")
    write_program(tmp_path, """
        int sum_slowly(int count);
        void start_later(void);
        static long long memory[500];
        static volatile size_t used;
        void *pvPortMalloc(size_t size) { used += size / 8; return memory + used - size / 8; }
        void vPortFree(void *pointer) {}
        static void run(void *unused) { CHECK(sum_slowly(4) == 10 && used); pass_test(); }
        int main(int argc, char **argv) {
            xTaskCreate(run, "", 1, NULL, 1, NULL);
            argc > 5 ? vTaskStartScheduler() : start_later();
        }""")
    nostack("cc", *RTOS, *M3, "-std=c99", "-Wall", "-Wpedantic", "-Werror", "-c", "program.c",
            cwd=tmp_path)
    nostack("cc", *RTOS, *M3, "-fno-exceptions", "-c", "other.cpp", cwd=tmp_path)
    result = nostack("run", *M3, *tmp_path.glob("*.o"), input="")
    assert "passed" in result.stdout + result.stderr


def test_malloc_does_not_link_the_other_scheduler(tmp_path):
    check_passes(*M3, write_program(tmp_path, """
        void *volatile block;
        static void run(void *unused) { block = malloc(8); vTaskDelay(1); pass_test(); }
        int main(void) { xTaskCreate(run, "", 99, NULL, 1, NULL); vTaskStartScheduler(); }"""))


@pytest.mark.parametrize("body, message", [
    ("", "a task's function returned"),
    ("taskENTER_CRITICAL(); ulTaskNotifyTake(pdTRUE, 1);", "a wait with the scheduler or")])
def test_misuse_faults(body, message, tmp_path):
    source = write_program(tmp_path, f"""
        static void run(void *unused) {{ {body} }}
        int main(void) {{ xTaskCreate(run, "", 1, NULL, 1, NULL); vTaskStartScheduler(); }}""")
    result = run_firmware(*M3, source, status=134)
    assert message in result.stdout + result.stderr


@pytest.mark.parametrize("setting", [
    "configNUMBER_OF_CORES=2", "configENABLE_MPU=1", "configUSE_CO_ROUTINES=1",
    "configENABLE_TRUSTZONE=1", "configUSE_16_BIT_TICKS=1", "configUSE_PICOLIBC_TLS=1"])
def test_unsupported_setting_is_named(setting, tmp_path):
    result = nostack("cc", *RTOS, *M3, f"-D{setting}", "-c", write_program(tmp_path, ""),
                     cwd=tmp_path, status=1)
    assert f"does not support {setting.split('=')[0]}" in result.stderr


def test_other_errors(tmp_path):
    source = write_program(tmp_path, "/* FreeRTOS Kernel */", "tasks.c")
    assert "remove the kernel's sources" in nostack("cc", *RTOS, *M3, source, status=1).stderr
    assert "--rtos is for firmware" in nostack("cc", *RTOS, source, status=2).stderr
    source = write_program(tmp_path, """
        void *pvPortMalloc(size_t size) { return NULL; }
        void vPortFree(void *pointer) {}
        int main(void) { CHECK(xPortGetFreeHeapSize()); vTaskStartScheduler(); }""")
    assert "must also define xPortGetFreeHeapSize" in run_firmware(*M3, source, status=1).stderr
    source = write_program(tmp_path, """#include <nostack/sched.h>
        int main(void) { ns_poll(); vTaskStartScheduler(); }""")
    assert "cannot use both" in run_firmware(*M3, source, status=1).stderr
    assert "supports only" in run_firmware("--board=atmega328p", source, status=1).stderr


def test_example(tmp_path):
    shutil.copytree(ROOT / "examples" / "freertos", tmp_path, dirs_exist_ok=True)
    result = nostack("run", "--rtos=freertos", *M3, "-I.", "monitor.c", cwd=tmp_path, input="")
    assert result.stdout.splitlines()[-1] == "30 samples, 0 lost"
