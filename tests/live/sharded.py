"""Small steps for 8 devices, and the ways in which they go wrong.

A comment of the form `# marked: name` labels a line that a failure must point to.
"""

from functools import cache, partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import topologies
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

DEVICES, LAYERS, MICROBATCHES, WIDTH, BATCH = 8, 4, 6, 64, 1024
H100 = """
platform_name: "CUDA"
gpu_device_info {
  cuda_compute_capability { major: 9 }
  core_count: 132
  device_memory_size: 80000000000
  threads_per_warp: 32
  threads_per_block_limit: 1024
  threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647
  shared_memory_per_block: 49152
  shared_memory_per_block_optin: 232448
}
"""

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", DEVICES)


def place_of(mark):
    lines = Path(__file__).read_text(encoding="utf-8").splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"# marked: {mark}"))
    return f"{Path(__file__).name}:{number}"


@cache
def devices_of(target):
    if target == "cpu":
        return np.array(jax.devices())
    topology = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x8")
    return np.array(topology.devices)


@cache
def compiled(program, target):
    return program(Mesh(devices_of(target), "data")).compile()


def array(mesh, shape, *axes, dtype=jnp.float32):
    return jax.ShapeDtypeStruct(shape, dtype, sharding=NamedSharding(mesh, P(*axes)))


def training(mesh, layer, unroll=1):
    """Lowers a step whose weights and batch are both split over the mesh."""
    (axis,) = mesh.axis_names

    def loss(weights, batch):
        output, _ = lax.scan(lambda x, each: (layer(x, each), None), batch, weights, unroll=unroll)
        return jnp.mean(output**2)

    def train_step(weights, batch):
        return weights - 0.1 * jax.grad(loss)(weights, batch)

    weights = array(mesh, (LAYERS, WIDTH, WIDTH), None, axis)
    step = jax.jit(train_step, out_shardings=weights.sharding)
    return step.lower(weights, array(mesh, (BATCH, WIDTH), axis))


def residual(x, weights):
    return x + jnp.tanh(x @ weights)


def fsdp(mesh):
    return training(mesh, residual)


def fsdp_unrolled(mesh):
    return training(mesh, residual, unroll=2)


def fsdp_refactored(mesh):
    def project(rows, kernel):
        return jnp.einsum("bi,io->bo", rows, kernel)

    @jax.named_scope("block")
    def block(rows, kernel):
        rows = lax.with_sharding_constraint(rows, NamedSharding(mesh, P("data")))
        return jax.nn.silu(jax.jit(project)(rows, kernel)) + rows

    return training(mesh, block)


def fsdp_with_a_wrong_constraint(mesh):
    def layer(x, weights):
        x = lax.with_sharding_constraint(x, NamedSharding(mesh, P()))  # marked: constraint
        return residual(x, weights)

    return training(mesh, layer)


def on_each_device(mesh, function):
    """Lowers a function of one device's microbatches."""
    axes = mesh.axis_names
    each = jax.shard_map(function, mesh=mesh, in_specs=P(axes), out_specs=P(axes), check_vma=False)
    shape = DEVICES * MICROBATCHES, WIDTH, WIDTH
    return jax.jit(each).lower(array(mesh, shape, axes, dtype=jnp.bfloat16))


def summed(gradient_of, microbatches):
    def add(total, microbatch):
        return total + gradient_of(microbatch), None

    return lax.scan(add, jnp.zeros_like(microbatches[0]), microbatches)[0]


def gradient(microbatch):
    return microbatch.T @ jnp.tanh(microbatch)


def accumulation(mesh):
    def step(microbatches):
        return lax.psum(summed(gradient, microbatches), "data")

    return on_each_device(mesh, step)


def accumulation_renamed(mesh):
    def update(shards):
        return lax.psum(summed(gradient, shards), "replicas")

    return on_each_device(Mesh(mesh.devices, "replicas"), update)


def accumulation_over_two_axes(mesh):
    def step(microbatches):
        return lax.psum(summed(gradient, microbatches), ("inner", "outer"))

    return on_each_device(Mesh(mesh.devices.reshape(2, 4), ("outer", "inner")), step)


def accumulation_in_float32(mesh):
    def step(microbatches):
        total = summed(gradient, microbatches).astype(jnp.float32)
        return lax.psum(total, "data")  # marked: float32

    return on_each_device(mesh, step)


def accumulation_after_the_reduction(mesh):
    def step(microbatches):
        gradients = lax.psum(lax.map(gradient, microbatches), "data")  # marked: larger
        return summed(lambda each: each, gradients)

    return on_each_device(mesh, step)


def accumulation_that_reduces_in_the_scan(mesh):
    def reduced(microbatch):
        return lax.psum(gradient(microbatch), "data")

    return on_each_device(mesh, partial(summed, reduced))


def accumulation_that_clips_in_the_scan(mesh):
    def clipped(microbatch):
        reduced = lax.psum(gradient(microbatch), "data")  # marked: clipped
        return jnp.clip(reduced, -1, 1)

    return on_each_device(mesh, partial(summed, clipped))


def accumulation_by_maximum(mesh):
    def step(microbatches):
        return lax.pmax(summed(gradient, microbatches), "data")  # marked: maximum

    return on_each_device(mesh, step)


def mix(x):
    return jnp.tanh(lax.psum(x, "data"))  # marked: mix


def chain(mesh, unroll=1):
    def link(x, microbatch):
        return mix(x + microbatch), None

    def step(microbatches):
        return lax.scan(link, microbatches[0], microbatches, unroll=unroll)[0]

    return on_each_device(mesh, step)


def chain_unrolled(mesh):
    return chain(mesh, unroll=True)


def chain_partly_unrolled(mesh):
    """Four turns make the loop's body, and the other two follow it."""
    return chain(mesh, unroll=4)


def chain_until_it_settles(mesh):
    def step(microbatches):
        return lax.while_loop(lambda x: x.sum() > 1, mix, microbatches[0])  # marked: while

    return on_each_device(mesh, step)


def every_kind(mesh):
    """Each collective works on an f32[64,64], in one of two groups of four devices."""

    def step(microbatches):
        x = microbatches[0].astype(jnp.float32)
        x = jnp.sin(lax.psum(x, "inner"))
        x = jnp.sin(lax.psum_scatter(x, "inner", tiled=True))
        x = jnp.sin(lax.all_gather(x, "inner", tiled=True))
        x = jnp.sin(lax.all_to_all(x, "inner", 0, 0, tiled=True))
        ring = [(0, 1), (1, 2), (2, 3), (3, 0)]
        return lax.fori_loop(0, 3, lambda _, x: jnp.sin(lax.ppermute(x, "inner", ring)), x)

    return on_each_device(Mesh(mesh.devices.reshape(2, 4), ("outer", "inner")), step)
