from importlib.util import find_spec

# `make test-live` installs what the zoo needs.
collect_ignore = [] if find_spec("onnxruntime_qnn") else ["model-zoo"]
