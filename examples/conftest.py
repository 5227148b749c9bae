from importlib.util import find_spec

# `make test-live` installs what these need.
_NEEDS = {"model-zoo": "onnxruntime_qnn", "jax-step": "jax"}
collect_ignore = [folder for folder, module in _NEEDS.items() if not find_spec(module)]
