"""Time the checker, in fresh processes, with an empty cache of compiled kernels and a full one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from cornerturn.files import KERNELS

_REPEATS = 3
_PRODUCT = """
import sys, numpy as np, cornerturn as ct
source = '''__global__ void product(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int at = 0; at < n; at += 16) {
        left[y][x] = a[row * n + at + x], right[y][x] = b[(at + y) * n + col];
        __syncthreads();
        for (int i = 0; i < 16; i++) sum += left[y][i] * right[i][x];
        BARRIER
    }
    c[row * n + col] = sum;
}'''.replace("BARRIER", sys.argv[1])
a, b = np.random.default_rng(0).standard_normal((2, 256, 256), np.float32)
call = ct.Kernel(source).call((16, 16), (16, 16), (a, b, np.zeros_like(a), 256))
assert ct.check(call, expected={2: a @ b}, rtol=1e-4).kinds == set(sys.argv[2:])
"""
JOBS = {
    "cornerturn check kernels/padded.cu": ["-m", "cornerturn", "check", str(KERNELS / "padded.cu")],
    "256 x 256 x 256 tiled product": ["-c", _PRODUCT, "__syncthreads();"],
    "the same, with a race": ["-c", _PRODUCT, "", "race"],
}


def _seconds(arguments: list[str], cache: str) -> float:
    start, environment = time.perf_counter(), os.environ | {"XDG_CACHE_HOME": cache}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    print(f"{'Seconds':40}{'cold':>6}{'warm':>6}")
    for name, arguments in JOBS.items():
        pairs = []
        for _ in range(_REPEATS):
            with tempfile.TemporaryDirectory() as cache:
                pairs.append((_seconds(arguments, cache), _seconds(arguments, cache)))
        cold, warm = map(statistics.median, zip(*pairs))
        print(f"{name:40}{cold:6.2f}{warm:6.2f}")


if __name__ == "__main__":
    main()
