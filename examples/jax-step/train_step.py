"""One training step of a small residual network. Run as a script, it takes that step."""

import jax
import jax.numpy as jnp
import numpy as np

LAYERS, WIDTH, BATCH = 12, 128, 256


def layer(x, weights):
    return x + jax.nn.gelu(x @ weights)


def make_train_step(*, checkpoint=True, donate=True):
    apply = jax.checkpoint(layer) if checkpoint else layer

    def loss(weights, batch):
        output, _ = jax.lax.scan(lambda x, each: (apply(x, each), None), batch, weights)
        return jnp.mean(output**2)

    def train_step(weights, batch):
        return weights - 0.1 * jax.grad(loss)(weights, batch)

    return jax.jit(train_step, donate_argnums=(0,) if donate else ())


def inputs():
    return np.zeros((LAYERS, WIDTH, WIDTH), np.float32), np.ones((BATCH, WIDTH), np.float32)


if __name__ == "__main__":
    make_train_step()(*inputs()).block_until_ready()
