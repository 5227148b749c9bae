"""One training step of a small residual network, with its weights and batch split over 8 devices.

Run as a script, it takes that step.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

DEVICES, LAYERS, WIDTH, BATCH = 8, 12, 128, 2048

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", DEVICES)


def split(*axes):
    return NamedSharding(Mesh(jax.devices(), "data"), PartitionSpec(*axes))


def make_train_step(*, checkpoint=True, donate=True, batch_axis="data"):
    def layer(x, weights):
        x = jax.lax.with_sharding_constraint(x, split(batch_axis))
        return x + jax.nn.gelu(x @ weights)

    apply = jax.checkpoint(layer) if checkpoint else layer

    def loss(weights, batch):
        output, _ = jax.lax.scan(lambda x, each: (apply(x, each), None), batch, weights)
        return jnp.mean(output**2)

    def train_step(weights, batch):
        return weights - 0.1 * jax.grad(loss)(weights, batch)

    return jax.jit(
        train_step,
        in_shardings=(split(None, "data"), split("data")),
        out_shardings=split(None, "data"),
        donate_argnums=(0,) if donate else (),
    )


def inputs():
    return np.zeros((LAYERS, WIDTH, WIDTH), np.float32), np.ones((BATCH, WIDTH), np.float32)


if __name__ == "__main__":
    make_train_step()(*inputs()).block_until_ready()
