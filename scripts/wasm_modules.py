"""The page's two WebAssembly modules, one with relaxed SIMD and one without, from one compilation."""

import subprocess
from pathlib import Path

HEADER_BYTES = 8
CODE_SECTION = 10
RELAXED_MULTIPLY_ADD = b"\xfd\x85\x02"
# No locals, and `i32.const 0`.
RETURN_FALSE = b"\x00\x41\x00"
NOP = b"\x01"

# What every supported browser has. wasm-opt refuses a module that uses more.
FEATURES = ("bulk-memory", "multivalue", "nontrapping-float-to-int", "reference-types", "sign-ext", "simd")
WASM_OPT = ("wasm-opt", "--quiet", *(f"--enable-{name}" for name in FEATURES))
# Passes within functions take minutes, and the result is no smaller once it is gzipped. Order by name compresses best.
PASSES = (
    "--shrink-level=1",
    "--duplicate-function-elimination",
    "--remove-unused-module-elements",
    "--reorder-functions-by-name",
    "--strip-target-features",
)


def number_at(module: bytes, at: int) -> tuple[int, int]:
    """An unsigned LEB128 number, and where it ends."""
    end = next(index for index in range(at, len(module)) if module[index] < 128) + 1
    return sum((byte & 127) << 7 * place for place, byte in enumerate(module[at:end])), end


def function_bodies(module: bytes) -> list[tuple[int, int]]:
    at = HEADER_BYTES
    while module[at] != CODE_SECTION:
        at = sum(number_at(module, at + 1))
    count, at = number_at(module, number_at(module, at + 1)[1])
    bodies = []
    for _ in range(count):
        size, start = number_at(module, at)
        at = start + size
        bodies.append((start, at))
    return bodies


def without_relaxed_simd(module: bytes) -> bytes:
    """Makes the one function that has it return false: see src/compute/cpu/product.rs."""
    # Elsewhere these bytes can only be part of a constant.
    start, end = max(function_bodies(module), key=lambda body: module.count(RELAXED_MULTIPLY_ADD, *body))
    # The body keeps its length, and its closing `end`.
    return module[:start] + RETURN_FALSE.ljust(end - 1 - start, NOP) + module[end - 1 :]


def write_modules(compiled: Path, folder: Path) -> None:
    """Writes backstep-relaxed.wasm, backstep.wasm and the script backstep.js, which starts either."""
    subprocess.run(["wasm-bindgen", "--target=web", "--no-typescript", "--out-dir", folder, compiled], check=True)
    relaxed = (folder / "backstep_bg.wasm").rename(folder / "backstep-relaxed.wasm")
    subprocess.run([*WASM_OPT, "--enable-relaxed-simd", *PASSES, relaxed, "--output", relaxed], check=True)
    plain = folder / "backstep.wasm"
    plain.write_bytes(without_relaxed_simd(relaxed.read_bytes()))
    # With no passes and no output, it only validates.
    subprocess.run([*WASM_OPT, plain], check=True)
