"""No secret is published, no name acts as a command, and no closed stream changes a verdict."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import partition, runtime
from generators.patch import call
from pytest_ipuart._core.secrecy import masked
from pytest_ipuart._core.wording import excerpt, inert, inert_json

from ..support import configure, report_data, stored, write
from .samples import overlap, table

SECRET = "madeup1234"
WITH_SECRETS = [
    "https://ci:@@@host.invalid/m.onnx",
    "https://ci:p@ss-@@@host.invalid",
    "https://@@@host.invalid",
    "https://host.invalid/m?a=1&token=@@&b=2",
    "https://host.invalid/m?X-Amz-Signature=@@",
    "https://host.invalid/m?sv=1&sig=@@",
    "pytest --api-token=@@ -q",
    "pytest --db-password @@ -q",
    "pytest --secret 'two @@' -q",
    "AWS_SECRET_ACCESS_KEY=@@",
    "HF_TOKEN=@@",
    '{"api_key": "@@"}',
    '{"apiKey":"@@"}',
    "token = '@@'",
    "password: @@",
    "Authorization: Bearer @@",
    "Authorization: Basic @@",
    "cloned with ghp_@@@@@@",
    "hf_@@@@@@",
    "glcbt-64_@@@@",
    "https://ci:ab/@@@host.invalid",
    "https:\\/\\/ci:@@@host.invalid",
    "password:@@",
    "--password=ab&@@",
    "token=b'@@'",
    "token: @@",
    '"password": "ab\\"@@"',
    '{\\"token\\": \\"@@\\"}',
    "DB_PASS=@@",
    "Uid=ci;Pwd=@@;",
    "Authorization: @@",
    "curl -u ci:@@ host",
    "<password>@@</password>",
]


@pytest.mark.parametrize("text", WITH_SECRETS)
def test_a_secret_is_masked_even_where_a_text_is_cut(text):
    text = text.replace("@@", SECRET)
    assert "madeup" not in masked(text)
    assert masked(masked(text)) == masked(text)
    assert not any("made" in excerpt(text, limit) for limit in range(3, 80))


@pytest.mark.parametrize(
    "text",
    [
        "https://host.invalid/docs?page=2#a@b",
        "/embeddings/cls_token:0",
        "token: [1x128]",
        "next_token: float32[1,128]",
        "max_tokens=512",
        "Unexpected token: 'Gelu'",
        "bad shape for cls_token: bfloat16",
        "input token: tensor(int64)",
        "eos_token_id=50256 per_token=True",
        "/m/sk-attention_block_0_conv1_weights",
        "fuse_pass: failed for cache_key=a1",
        "global-average-pooling-of-layer-17",
        "xir::Op{name = /lm/next_token, type = argmax}",
        "Conv_token_17",
        "--tokenizer fast --key-dim 4",
        "/mask-branch/task-specific-projection-layer-17",
    ],
)
def test_names_that_only_sound_secret_stay(text):
    assert masked(text) == text


URL = f"https://ci:{SECRET}@models.invalid/m?token={SECRET}"


def logs(url):
    fallback = partition.assigned("/a", "conv2d-fix", f"cannot fetch {url}")
    write("build/vitis.log", partition.render(partition.classifier([fallback])))
    fatal = [
        (level, f"{text} {url}" if level == "F" else text)
        for level, text in partition.swallowed_fatal()
    ]
    write("build/fatal.log", partition.render(fatal))
    write("build/cuda.log", runtime.log(runtime.library_missing(needs=url)))


def test_nothing_that_is_written_or_printed_has_a_secret(pytester, ipuart, monkeypatch):
    configure('artifacts = "build"\nexpect = [{ path = "*.log", not_on_cpu = ["Conv"] }]')
    logs(URL)
    printed = [ipuart("check", "-v", "--format", each).out for each in ("text", "json", "github")]
    assert ipuart("baseline").status == ipuart("accept").status == 0
    written = [*stored().values(), Path("ipuart-baseline.json").read_bytes()]
    logs(URL.replace("models", "other"))
    printed += [
        ipuart("diff", "-v", "golden", "build", "--format", f).out
        for f in ("text", "json", "markdown")
    ]
    pytester.runpytest("--junitxml=junit.xml")
    written.append(Path("junit.xml").read_bytes())

    monkeypatch.setenv("DEPLOY_TOKEN", "madeup-env-" * 9)
    write("conftest.py", "def pytest_addoption(parser): parser.addoption('--api-token')")
    both = "request.config.option.api_token, os.environ['DEPLOY_TOKEN']"
    write("test_own.py", f"import os\ndef test(request): assert [{both}] == []")
    pytester.runpytest("--ipu-report=r.html", "--api-token", "it's-madeup")
    printed.append(json.dumps(report_data("r.html", with_run=True)))
    for text in (*printed, *(each.decode() for each in written)):
        assert "madeup" not in text
    assert all("***@" in text for text in printed)


def test_a_reduced_file_and_a_patch_tables_golden_have_no_secret(ipuart):
    table("a.csv", f"{URL},0,9,64,0", "b,0,9,64,0")
    assert ipuart("reduce", "build/a.csv", "-o", "small.csv").status == 0
    assert "error alloc.overlap" in ipuart("check", "small.csv").out
    shown = ipuart("show", write("calls.json", {"calls": [call(helper=URL)]})).out
    assert [SECRET in text for text in (Path("small.csv").read_text("utf-8"), shown)] == [False] * 2


def test_an_older_golden_and_baseline_with_a_secret_still_match_and_lose_it(ipuart):
    configure('artifacts = "build"')
    logs(URL)
    ipuart("baseline"), ipuart("accept")
    for path in (*Path("golden").glob("*.golden"), Path("ipuart-baseline.json")):
        text = path.read_text("utf-8").replace("***", SECRET)
        write(path, re.sub(r' "reader": "[^"]*",', "", text.replace('": 2, ', '": 1, ', 1)))
    assert any(SECRET.encode() in text for text in stored().values())
    assert ipuart("diff", "golden", "build").status == ipuart("accept").status == 0
    assert not any(SECRET.encode() in text for text in stored().values())


OBEYED = re.compile(r"^\s*::|##[a-z]*\[", re.MULTILINE)


@given(
    st.lists(st.sampled_from(["::", "#", "[", " ", "\u00a0", "\n", "\r", "vso", "teamcity", "x"]))
)
def test_no_text_can_be_a_runners_command(pieces):
    text = "".join(pieces)
    assert not OBEYED.search(inert(text))
    assert inert(inert(text)) == inert(text)
    document = inert_json(json.dumps([text], indent=1).encode())
    assert (json.loads(document), OBEYED.search(document.decode())) == ([text], None)


@pytest.mark.skipif(os.name == "nt", reason="no file name has a colon")
def test_no_name_is_a_runners_command_in_any_output(pytester, ipuart):
    def build(size):
        for name in ("::notice::a", "##[group]b", " ::warning::c"):
            table(f"{name}.csv", f"{name},0,9,{size},0")
        write("build/calls.json", {"calls": [call(helper="##vso[task.complete]", words=size)]})

    configure('artifacts = "build"')
    build(64)
    printed = [ipuart("accept").out]
    build(32)
    overlap("::error::d.csv")
    write("test_own.py", "def test(ipu_alloc): assert not ipu_alloc")
    for command in (
        "check -v", "check --format json", "facts", "facts --format csv", "diff -v golden build",
        "diff golden build --format json", "diff golden build --format markdown",
        "show build/calls.json", "accept --only alloc.moved", "baseline -v",
    ):  # fmt: skip
        printed += ipuart(*command.split())[1:]
    printed += [pytester.runpytest(*options).stdout.str() for options in (["-v"], ["-q", "--co"])]
    assert [line for text in printed for line in text.split("\n") if OBEYED.search(line)] == []


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize("status", [0, 1])
def test_a_closed_stream_changes_no_verdict(status):
    for number in range(60):
        table(f"t{number}.csv", "a,0,9,64,0")
    if status:
        overlap()
    command = [
        sys.executable,
        "-m",
        "pytest_ipuart",
        "check",
        "-v",
        "--jobs=2",
        "--no-cache",
        "build",
    ]
    for closing in (">&-", "2>&-", "<&- >&- 2>&-"):
        ran = subprocess.run(
            ["sh", "-c", f'"$@" {closing}', "sh", *command], capture_output=True, check=False
        )
        assert (ran.returncode, ran.stderr) == (status, b"")
    unread, pipe = os.pipe()
    os.close(unread)
    ran = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    os.close(pipe)
    assert (ran.returncode, ran.stderr) == (status, b"")
