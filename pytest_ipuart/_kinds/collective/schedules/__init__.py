"""MSCCL schedules: blocks that run one step at a time, joined by FIFOs and flags."""
