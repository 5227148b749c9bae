"""What ONNX Runtime and its providers write: logs, profiles and Vitis AI's report."""
