"""Run the commands of the tutorials, and put what they print below them. `make docs` runs this."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).parent / "tutorials.md"
EXAMPLE = re.compile(r"```sh\n(.*?)```(?:\n\n```text\n.*?```)?", re.DOTALL)


def with_outputs(text):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(example):
        command = ["bash", "-ec", f"exec 2>&1\n{example[1]}"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return f"```sh\n{example[1]}```" + f"\n\n```text\n{done.stdout}```" * bool(done.stdout)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "DataSet").symlink_to(PAGE.resolve().parents[1] / "DataSet")
        return EXAMPLE.sub(run, text)


if __name__ == "__main__":
    PAGE.write_text(with_outputs(PAGE.read_text()))
