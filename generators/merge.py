"""A repository in the middle of a merge, in which two branches changed one golden."""

import subprocess
import sys

from .builds import write


def conflicted(folder):
    """One branch shrank the input and one the weights. Merged, the output is freed too soon."""

    def git(*arguments, check=True):
        command = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.org"]
        subprocess.run([*command, *arguments], cwd=folder, capture_output=True, check=check)

    def build(image=4096, weights=8192, end=9):
        rows = [f"input,0,3,{image},0", f"weights,0,9,{weights},4096", f"output,3,{end},512,0"]
        write(folder / "build" / "plan.csv", "\n".join(["id,lower,upper,size,offset", *rows, ""]))

    def commit(**sizes):
        build(**sizes)
        accept = ["accept", folder / "build", "--golden", folder / "golden"]
        command = [sys.executable, "-m", "pytest_ipuart", *accept]
        subprocess.run(command, capture_output=True, check=True)
        git("add", "golden")
        git("commit", "--message=Record")

    folder.mkdir(parents=True)
    git("init")
    commit()
    git("branch", "other")
    commit(image=2048)
    git("switch", "other")
    commit(weights=4096)
    git("merge", "-", check=False)
    build(image=2048, weights=4096, end=7)
