"""Small models, built in memory. In your project, these are your .onnx files."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

IMAGE = (1, 3, 16, 16)


def classifier(batch=1):
    """The QNN provider takes it whole, unless the batch size is dynamic."""
    nodes = [*_block("stem", "image", "features"), _node("GlobalAveragePool", "features", "scores")]
    return _model(nodes, batch)


def aligner():
    """No accelerator takes a determinant, so this one is split in two."""
    nodes = [
        *_block("stem", "image", "features"),
        _node("Det", "features", "volumes"),
        _node("Sigmoid", "volumes", "scores"),
    ]
    return _model(nodes, batch=1)


def _block(name, source, result):
    return [
        helper.make_node("Conv", [source, "weights"], [f"{name}_out"], name=f"/{name}/Conv"),
        helper.make_node("Relu", [f"{name}_out"], [result], name=f"/{name}/Relu"),
    ]


def _node(op_type, source, result):
    return helper.make_node(op_type, [source], [result], name=f"/head/{op_type}")


def _model(nodes, batch):
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, (batch, *IMAGE[1:]))
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)
    weights = numpy_helper.from_array(np.full((8, 3, 3, 3), 0.1, np.float32), "weights")
    graph = helper.make_graph(nodes, "zoo", [image], [scores], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return model.SerializeToString()
