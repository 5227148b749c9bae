"""The facts of a buffer assignment. Its golden holds those that are `RECORDED`."""

_SIZES = (
    "temp_bytes", "total_bytes", "argument_bytes", "output_bytes", "alias_bytes", "constant_bytes",
)  # fmt: skip
OF_LIFETIMES = ("peak_bytes", "peak_step", "temp_peak_bytes", "fragmentation")
RECORDED = (*_SIZES, "requests", *OF_LIFETIMES)
FACTS = ("verdict", *RECORDED, "host_bytes", "capacity_bytes", "headroom_bytes")
