"""pytest-xdist over ssh, as docs/ci.md has it, to an sshd of the test's own on loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ..samples import OFF_THE_CHIP
from ..support import ROOT, write

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH')}{os.pathsep}/usr/sbin")
pytestmark = pytest.mark.skipif(
    not (SSHD and shutil.which("ssh")) or os.name != "posix",
    reason="needs OpenSSH's server and client",
)


@pytest.fixture
def ssh_config(tmp_path_factory):
    """Of a client that knows the host `builder`. The server takes only this test's key."""
    keys = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / key], check=True
        )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server = write(
        keys / "sshd_config",
        f"ListenAddress 127.0.0.1:{port}\nHostKey {keys}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {keys}/user.pub\nAuthenticationMethods publickey\n",
    )
    write(keys / "known", f"[127.0.0.1]:{port} {(keys / 'host.pub').read_text('utf-8')}")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # it then drops its privileges there
    with subprocess.Popen([SSHD, "-D", "-e", "-f", server], stderr=subprocess.PIPE) as sshd:
        try:
            assert any(b"Server listening" in line for line in sshd.stderr)
            yield write(
                keys / "ssh_config",
                f"Host builder\nHostName 127.0.0.1\nPort {port}\nIdentityFile {keys}/user\n"
                f"IdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
                f"UserKnownHostsFile {keys}/known\n",
            )
        finally:
            sshd.terminate()


def test_the_manuals_command_runs_the_items_on_another_machine(recorded, ssh_config, tmp_path):
    write("build/calls.json", OFF_THE_CHIP)
    write("conftest.py", "import os\nopen(f'ssh-{\"SSH_CONNECTION\" in os.environ}', 'w').close()")
    remote = shutil.copytree(Path(), tmp_path / "on-the-host")
    page = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
    command = re.search(r"^pytest (--ipu-artifacts=build --dist[^`]*)```", page, re.MULTILINE)[1]
    for shown, real in {
        "\\\n": "",
        "ssh=builder": f"ssh=builder//ssh_config={ssh_config}",
        "/srv/project/.venv/bin/python": sys.executable,
        "/srv/project": str(remote),
    }.items():
        assert shown in command
        command = command.replace(shown, real)

    result = recorded(*shlex.split(command), folder=None, in_subprocess=True)
    result.assert_outcomes(passed=6, failed=2)
    result.stdout.fnmatch_lines(["4 artifacts checked*", "errors* 1 file*patch.tile* 1"])
    assert [path.name for path in remote.glob("ssh-*")] == ["ssh-True"]
    assert not (remote / "_pytest").exists()
