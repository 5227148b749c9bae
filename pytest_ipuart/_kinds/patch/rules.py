"""The rules for patch tables and documents."""

from ..._core.findings import Rule

BOUNDS = Rule(
    "patch.bounds",
    "error",
    "a call is not wholly inside executable memory, or a patch inside its section",
    "The code outgrew region 0, or an offset was taken for an address.",
    "Check the code layout. For another chip, set `patch.executable`.",
)
ALIGNMENT = Rule(
    "patch.alignment",
    "error",
    "an address is no multiple of the instruction alignment, or of its section's alignment",
    "Bytes and words were mixed up in an offset.",
    "Check how the address is computed. For another chip, set `patch.alignment`.",
)
TILE = Rule(
    "patch.tile",
    "error",
    "a call is on a tile that the chip does not have",
    "Tiles were counted from 1, or the program is for a larger chip.",
    "Check the tile numbering. For another chip, set `patch.tiles`.",
)
DUPLICATE = Rule(
    "patch.duplicate",
    "error",
    "two calls have the same tile and address, or two patches share a byte",
    "A call was recorded twice, or the address did not advance.",
    "Emit each call once, at its own address.",
)
OVERLAP = Rule(
    "patch.overlap",
    "warning",
    "a call runs into a later one on its tile",
    "Its word count is too large. If addresses are call sites, not targets, this can be harmless.",
    "Check the word count.",
)
DATA = Rule(
    "patch.data",
    "error",
    "a call lies in the usable ranges of an allocation dump for its tile, in the same folder",
    "The code grew after the data ranges were fixed, so data would be placed over it.",
    "Start the tile's ranges after its code, or remove dumps left by an earlier build.",
)
UNCHECKED = Rule(
    "patch.unchecked",
    "warning",
    "the folder has allocation dumps, but none for a tile with calls, so `patch.data` skips it",
    "The compiler dumps only the tiles that it could not place, unless it is asked for all.",
    "Dump every tile with IPU_STACK_PLACEMENT_DUMP_ALL=1, into the table's folder.",
)
RULES = (BOUNDS, ALIGNMENT, TILE, DUPLICATE, OVERLAP, DATA, UNCHECKED)
CURES_IN_A_DOCUMENT = {
    BOUNDS: "Check the patch's address, which is absolute, and the section's address and size.",
    ALIGNMENT: "Check how the patch's address is computed, or correct the section's `alignment`.",
    DUPLICATE: "Emit each patch once, and check the addresses and widths of these two.",
}
