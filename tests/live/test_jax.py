"""The plans of a real XLA, on the CPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from train_step import inputs, make_train_step

from pytest_ipuart import ArtifactError, check, load

from ..support import configure, errors, write
from .conftest import JAX_STEP

SQUARE = np.ones((32, 32), np.float32)


def branches(choice, x):
    def looping(x):
        return lax.fori_loop(0, 3, lambda step, x: x @ x + step, x)

    return lax.switch(choice, [lambda x: x @ x, lambda x: jnp.sin(x) @ x.T, looping], x) + x


def a_branch_in_a_loop(x):
    def body(pair):
        return lax.cond(pair[1][0, 0] > 0, jnp.matmul, jnp.add, *pair), pair[0] * 2

    return lax.while_loop(lambda pair: pair[0].sum() < 9, body, (x, x.T))


def swapping(x, y):
    return lax.fori_loop(0, 5, lambda _, pair: pair[::-1], (x, y))


def attention(layers, x):
    def loss(layers):
        hidden = x
        for query, key, value in layers:
            hidden += jax.nn.softmax((hidden @ query) @ (hidden @ key).T) @ (hidden @ value)
        return (hidden**2).sum()

    return jax.tree.map(jnp.subtract, layers, jax.grad(loss)(layers))


def library_calls(x, rows):
    return jnp.linalg.svd(x), jnp.fft.fft2(x), jnp.sort(x), x.at[rows].add(1), jnp.argmax(x, 1)


def convolution(filters, image):
    return jax.grad(lambda f: jax.nn.relu(lax.conv(image, f, (1, 1), "SAME")).sum())(filters)


PROGRAMS = {
    "branches": (branches, (1, SQUARE)),
    "a branch in a loop": (a_branch_in_a_loop, (SQUARE,)),
    "swapping": (swapping, (SQUARE, SQUARE)),
    "attention": (attention, ([[SQUARE] * 3] * 4, SQUARE)),
    "library calls": (library_calls, (SQUARE, np.arange(4))),
    "convolution": (convolution, (np.ones((4, 4, 3, 3), "f"), np.ones((2, 4, 16, 16), "f"))),
    "nothing": (lambda x: (), (SQUARE,)),
}


def dumped(function, arguments, folder="build", **options):
    compiled = function.lower(*arguments).compile({"xla_dump_to": folder, **options})
    (path,) = Path(folder).glob("*-buffer-assignment.txt")
    return path, compiled.memory_analysis()


@pytest.mark.filterwarnings("ignore:Some donated buffers were not usable")
@pytest.mark.parametrize("donated", [False, True], ids=["kept", "donated"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_no_false_alarm_and_the_compilers_own_figures(name, donated):
    function, arguments = PROGRAMS[name]
    donating = range(len(arguments)) if donated else ()
    path, theirs = dumped(jax.jit(function, donate_argnums=donating), arguments)
    plan = load(path)
    assert check(plan) == []
    for part in ("argument", "output", "alias", "temp"):
        assert plan.facts[f"{part}_bytes"] == getattr(theirs, f"{part}_size_in_bytes"), part


def test_a_dump_without_the_analysis_is_undecided():
    options = {"xla_dump_buffer_assignment_analysis": False}
    path, theirs = dumped(make_train_step(), inputs(), **options)
    assert [finding.rule for finding in check(load(path))] == ["alloc.undecided"]
    assert load(path).facts["temp_bytes"] == theirs.temp_size_in_bytes


def test_the_report_shows_whether_a_dump_without_the_analysis_is_whole():
    configure("expect = [{ max = { temp_bytes = 1_000_000_000 } }]")
    path, _ = dumped(make_train_step(), inputs(), xla_dump_buffer_assignment_analysis=False)
    assert errors(load(path)) == []
    write(path, path.read_text(encoding="utf-8").rpartition("allocation ")[0])
    with pytest.raises(ArtifactError, match=r"input\.unreadable"):
        load(path)
    next(path.parent.glob("*-memory-usage-report.txt")).unlink()
    assert errors(load(path)) == ["expect.failed"]


def test_a_program_from_the_cache_fails_until_it_is_dumped_without_one(ipuart):
    script = write("step.py", "import jax, numpy\njax.jit(lambda x: x @ x)(numpy.eye(4))\n")
    cached = {
        "XLA_FLAGS": "--xla_dump_to=build",
        "JAX_COMPILATION_CACHE_DIR": "cache",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }

    def status_after_a_run(**more):
        subprocess.run([sys.executable, script], env=os.environ | cached | more, check=True)
        return ipuart("check", "build").status

    assert (status_after_a_run(), status_after_a_run()) == (0, 1)
    shutil.rmtree("build")
    assert status_after_a_run(JAX_ENABLE_COMPILATION_CACHE="false") == 0


def test_taking_the_checkpoint_off_fails_a_budget_and_names_the_cause(pytester):
    script = (JAX_STEP / "train_step.py").read_text(encoding="utf-8")

    def run(script, flags, *options):
        shutil.rmtree("build", ignore_errors=True)
        environment = os.environ | {"XLA_FLAGS": f"--xla_dump_to=build {flags}"}
        subprocess.run([sys.executable, write("step.py", script)], env=environment, check=True)
        return pytester.runpytest("--ipu-artifacts=build", *options)

    configure('expect = [{ path = "*train_step*", max = { temp_bytes = 3_145_728 } }]')
    run(script, "", "--snapshot-update").assert_outcomes(passed=4)
    again = run(script, "--xla_dump_include_timestamp=true")
    again.assert_outcomes(passed=4)
    assert "warning" not in again.stdout.str()

    worse = run(script.replace("jax.checkpoint(layer)", "layer"), "")
    worse.assert_outcomes(failed=2, passed=2)
    worse.stdout.fnmatch_lines(
        [
            "*temp_bytes is *, and should be at most 3,145,728",
            "* bytes in * x f32?12,256,128?: *from jit(train_step)/jvp()/while*",
            "changes in 1 artifact, the riskiest first:",
            "worse    alloc.memory  jit_train_step.*",
        ]
    )


def layered(*names):
    def loss(weights, x):
        for name in names:
            with jax.named_scope(name):
                x = jnp.tanh(x @ weights[name])
        return (x**2).sum()

    return jax.jit(jax.grad(loss)), (dict.fromkeys(names, SQUARE), SQUARE[:8])


def test_an_added_layer_is_named_and_nothing_is_suspect(ipuart):
    dumped(*layered("embed", "hidden", "head"))
    assert ipuart("accept", "build").status == 0
    shutil.rmtree("build")
    dumped(*layered("embed", "hidden", "extra", "head"))
    found = ipuart("diff", "golden", "build", "--format", "json").json
    (plan,) = found["artifacts"]
    told = [(change["change"], change["message"]) for change in plan["changes"]]
    assert any(change == "alloc.memory" and "weights['extra']" in text for change, text in told)
    _, *added = dict(told)["alloc.added"].split("\n")
    assert len(added) > 2
    assert all("extra" in line for line in added)
    assert dict(told).keys().isdisjoint({"alloc.removed", "alloc.shorter"})
    assert "suspect" not in {group["effect"] for group in found["groups"]}
