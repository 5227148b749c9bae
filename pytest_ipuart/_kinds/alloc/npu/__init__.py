"""What an NPU does to memory, proved from the operations of its command stream."""
