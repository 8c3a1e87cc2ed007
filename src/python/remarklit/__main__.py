"""Starts remarklit wherever lit is started through Python."""

import os
import shutil
import subprocess
import sys
import sysconfig

# `remarklit launcher` fills this in. In the wheel, the program is among the environment's scripts.
PROGRAM = ""


def main() -> int:
    scripts = [sysconfig.get_path("scripts"), os.path.dirname(sys.executable), os.environ.get("PATH", "")]
    program = PROGRAM or shutil.which("remarklit", path=os.pathsep.join(scripts))
    if not program or not os.path.exists(program):
        print(f"error: cannot find {program or 'remarklit'}; install it, and write this file again", file=sys.stderr)
        return 2
    os.environ["REMARKLIT_LAUNCHER_PYTHON"] = sys.executable
    if os.name == "posix":
        os.execv(program, [program, *sys.argv[1:]])
    return subprocess.call([program, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
