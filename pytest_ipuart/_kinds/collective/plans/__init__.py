"""MSCCL++ plans: blocks of many threads, joined by counters, barriers, packets and ports."""
