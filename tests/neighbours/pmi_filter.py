"""pmi_filter.py PATTERN REPLACEMENT PROGRAM...: runs a PMI task, with the launcher's replies edited.

The task's requests go to the file requests-RANK.
"""

import os
import re
import socket
import subprocess
import sys


def main() -> int:
    pattern, replacement, *command = sys.argv[1:]
    launcher = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")
    ours, theirs = socket.socketpair()
    os.environ["PMI_FD"] = str(theirs.fileno())
    task = subprocess.Popen(command, pass_fds=[theirs.fileno()])
    theirs.close()
    with open(f"requests-{os.environ['PMI_RANK']}", "w", encoding="ascii") as log:
        for request in ours.makefile():
            print(request, end="", file=log, flush=True)
            print(request, end="", file=launcher, flush=True)
            ours.sendall(re.sub(pattern, replacement, launcher.readline()).encode())
    return task.wait()


if __name__ == "__main__":
    sys.exit(main())
