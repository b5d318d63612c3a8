"""Cargo's runner for a test program: ends it once no test has ended for SECONDS.

    time_limit.py SECONDS PROGRAM [ARGUMENT...]

Rust's harness has no time limit, but it prints a line for each test that ends, and names any that takes a minute.
"""

import os
import select
import subprocess
import sys


def main() -> None:
    seconds, *command = sys.argv[1:]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tests:
        assert tests.stdout
        while select.select([tests.stdout], [], [], float(seconds))[0]:
            text = os.read(tests.stdout.fileno(), 1 << 16)
            if not text:
                raise SystemExit(tests.wait())
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
        tests.kill()
    raise SystemExit(f"\nerror: no test has ended for {seconds} s, so those still running have been stopped")


if __name__ == "__main__":
    main()
