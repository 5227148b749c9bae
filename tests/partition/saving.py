"""The ways in which a log gets saved."""

import re


def wrap_at_words(text, width):
    """As Windows PowerShell does: the space stays on the line, and an overlong word is cut."""
    pieces = []
    for line in text.splitlines():
        while len(line) >= width and not line.startswith("[Vitis"):
            cut = line.rfind(" ", 0, width) + 1 or width - 1
            pieces.append(line[:cut])
            line = line[cut:]
        pieces.append(line)
    return "\n".join(pieces) + "\n"


def wrap_anywhere(text, width):
    lines = text.splitlines()
    return "".join(
        f"{line[at : at + width]}\n" for line in lines for at in range(0, len(line), width)
    )


def powershell(text, position="At line:1 char:1", width=120):
    first, _, rest = wrap_at_words(f"python.exe : {text}", width).partition("\n")
    wrapper = [
        position,
        "+ python run.py *> run.log",
        "+ ~~~~~~~~~~~~~~~~~~~~~~~~",
        "    + CategoryInfo          : NotSpecified: (I2024...cess:String) [], RemoteException",
        "    + FullyQualifiedErrorId : NativeCommandError",
        " ",
    ]
    return "\n".join([first, *wrapper, rest]).replace("\n", "\r\n").encode("utf-16")


def prefixed(text, prefix):
    return "".join(f"{prefix.format(n % 10)}{line}\n" for n, line in enumerate(text.splitlines()))


def coloured(text, escape="\x1b"):
    return re.sub(r"(?m)^.+$", lambda line: f"{escape}[0;93m{line[0]}{escape}[m", text)


def wide_among_narrow(text):
    lines = text.replace("\n", "\r\n").splitlines(keepends=True)
    return b"".join(
        line.encode("utf-8" if index % 3 == 0 else "utf-16-le") for index, line in enumerate(lines)
    )


CI = "2025-08-21T03:16:41.402466{}Z "
WAYS = {
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16, cut in half a character": lambda text: (text + "x").encode("utf-16")[:-1],
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "a legacy code page": lambda text: f"Größe für café\n{text}".encode("cp1252"),
    "powershell": powershell,
    "powershell in German": lambda text: powershell(text, "In Zeile:1 Zeichen:1"),
    "colours": coloured,
    "pasted colours": lambda text: coloured(text, "\u2190"),
    "wide lines": wide_among_narrow,
    "wide lines through powershell": lambda text: (
        wide_among_narrow(text).decode("latin-1").encode("utf-16") if text.isascii() else text
    ),
    "a ci prefix": lambda text: prefixed(text, CI),
    "a launcher": lambda text: prefixed(text, "[depth_node-1] "),
    "compose": lambda text: prefixed(text, "model-1  | "),
    "a ci prefix on wrapped lines": lambda text: prefixed(wrap_at_words(text, 120), CI),
    "progress bars": lambda text: prefixed(text, " 10%|#  |\r 90%|## |\r"),
    "wrapped, then trimmed": lambda text: re.sub(" +\n", "\n", wrap_at_words(text, 80)),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "far into the file": lambda text: "epoch done\n" * 30_000 + text,
    **{f"words at {n}": lambda text, n=n: wrap_at_words(text, n) for n in (80, 97, 120, 160)},
    **{f"columns at {n}": lambda text, n=n: wrap_anywhere(text, n) for n in (80, 97, 120, 160)},
}
