"""A repository in the middle of a merge, in which two branches changed one golden."""

from .builds import write
from .history import commit, git, record


def conflicted(folder):
    """One branch shrank the input and one the weights. Merged, the output is freed too soon."""

    def build(image=4096, weights=8192, end=9):
        rows = [f"input,0,3,{image},0", f"weights,0,9,{weights},4096", f"output,3,{end},512,0"]
        write(folder / "build" / "plan.csv", "\n".join(["id,lower,upper,size,offset", *rows, ""]))

    def build_and_commit(**sizes):
        build(**sizes)
        record(folder)
        commit(folder, 0, "Record")

    build_and_commit()
    git(folder, "branch", "other")
    build_and_commit(image=2048)
    git(folder, "switch", "other")
    build_and_commit(weights=4096)
    git(folder, "merge", "-", check=False)
    build(image=2048, weights=4096, end=7)
