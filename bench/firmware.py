"""Eight tasks on a Cortex-M3 against FreeRTOS's published figures, and 32 on an ATmega328P."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, ROOT, nostack, run  # noqa: E402

SOURCES = ROOT / "bench" / "firmware"
OUT = BUILD / "bench" / "firmware"
FIRMWARE = SOURCES / "eight_tasks.c"
CORTEX_M3 = ["--board=mps2-an385", "-Os", "-DPICOLIBC_INTEGER_PRINTF_SCANF"]


def measure_ram(*options):
    """Runs the firmware, which checks its own result. Returns the link's sum, and its total."""
    line = re.search(r": (.* stack = (\d+))", nostack("run", *options, FIRMWARE, input="").stderr)
    return line[1], int(line[2])


def measure_flash(*options):
    nostack("cc", *CORTEX_M3, *options, FIRMWARE, "-o", OUT / "firmware.elf")
    sizes = run("arm-none-eabi-size", OUT / "firmware.elf").stdout.splitlines()[1].split()
    return int(sizes[0]) + int(sizes[1])


def measure_masked_time(task_count):
    output = nostack("run", *CORTEX_M3[:2], f"-DTASKS={task_count}", SOURCES / "masked.c", input="")
    return dict(re.findall(r"(.*): (\d+)", output.stdout))


def main():
    OUT.mkdir(parents=True, exist_ok=True)
    parts, total = measure_ram(*CORTEX_M3)
    flash = measure_flash() - measure_flash("-DWITHOUT_SCHEDULER")
    switches = nostack("run", *CORTEX_M3[:2], SOURCES / "switches.c", input="").stdout.split()
    print(f"{'':44}{'nostack':>9}{'FreeRTOS':>10}{'target':>8}")
    for title, figure, peer, target in [
            ("all RAM, bytes", total, 3296, 824),
            ("the scheduler's flash, bytes", flash, 3312, 1650),
            ("instructions per yield", float(switches[0]), 57, 28),
            ("instructions per blocking queue hand-over", float(switches[1]), 626, 125)]:
        print(f"{title:44}{figure:9}{peer:10}{target:8}  {'met' if figure <= target else 'MISSED'}")
    print("FreeRTOS pre-empts between any two tasks, and nostack only between levels.")
    print(f"8 tasks on mps2-an385: {parts} bytes")
    parts, _ = measure_ram("--board=atmega328p", "-Os", "-DTASKS=32")
    print(f"32 tasks on atmega328p: {parts} of 2048")
    few, many = measure_masked_time(4), measure_masked_time(64)
    print(f"\n{'most instructions with interrupts masked':44}{'4 tasks':>9}{'64 tasks':>10}")
    for operation in few:
        print(f"{operation:44}{few[operation]:>9}{many[operation]:>10}")


if __name__ == "__main__":
    main()
