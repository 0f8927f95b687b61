"""Run the examples of the manual, and put what they print below them. `make docs` runs this."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```(?:\n\n```text\n.*?```)?", re.DOTALL)
# These install, which CI does by itself, or need a cluster.
NOT_RUN = re.compile(r"(?m)^(pip|make|git clone|#SBATCH) ")
END = "<end of example>"


def with_outputs(text):
    """A page's examples in one language are one script, in a folder with the shipped data."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    runners = {
        "sh": (["bash", "-ec"], f"echo '{END}'\n"),
        "python": ([sys.executable, "-uc"], f"print('{END}')\n"),
    }
    outputs = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in "DataSet", "configs":
            Path(folder, name).symlink_to(ROOT / name)
        for language, (runner, mark) in runners.items():
            found = [code for own, code in EXAMPLE.findall(text) if own == language]
            script = "".join(code * (not NOT_RUN.search(code)) + mark for code in found)
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            done = subprocess.run([*runner, script], cwd=folder, env=environment, **streams)
            assert done.returncode == 0, done.stdout
            outputs[language] = iter(done.stdout.split(f"{END}\n"))

    def filled(example):
        printed = next(outputs[example[1]])
        return f"```{example[1]}\n{example[2]}```" + f"\n\n```text\n{printed}```" * bool(printed)

    return EXAMPLE.sub(filled, text)


if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]) if sys.argv[1:] else PAGES:
        page.write_text(with_outputs(page.read_text()))
