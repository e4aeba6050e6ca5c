"""JAX, for the clock rules. Its calls return before their work is done, even on the CPU."""

from __future__ import annotations

from cudalint.libraries.meaning import Library, means, under

_FUNCTIONS = {
    "jax.jit jax.pmap jax.vmap jax.grad jax.value_and_grad": means("compile_function"),
    "jax.jacfwd jax.jacrev jax.jacobian jax.hessian": means("compile_function"),
    "jax.shard_map jax.experimental.shard_map.shard_map": means("compile_function"),
    "jax.device_put": means("make_array"),
    "jax.experimental.pjit.pjit flax.nnx.jit flax.nnx.pmap": means("compile_function"),
    # It waits for a marker among the results, so as to raise their errors.
    "equinox.filter_jit": means("compile_function", detail=means("wait_for_everything")),
    "equinox.filter_pmap equinox.filter_vmap jax_dataclasses.jit": means("compile_function"),
    "jax.block_until_ready": means("wait_for_everything", "result=x"),
    "jax.device_get jax.effects_barrier": means("wait_for_everything"),
    "jax.tree_map jax.tree.map jax.tree_util.tree_map": means("map_tree", "function=f tree"),
    "jax.profiler.trace": means("profiler_context", detail="on entry"),
}
_COMPUTING = """jax.numpy jax.numpy.linalg jax.numpy.fft jax.nn jax.lax jax.lax.linalg jax.random
    jax.image jax.scipy.fft jax.scipy.linalg jax.scipy.signal jax.scipy.special""".split()
WAITS_FOR_ITSELF = "block_until_ready"
"""An array's method, which gives the array."""
RUNS_A_MODEL = "apply"
"""Flax's and Haiku's method."""

LIBRARY = Library(
    "jax",
    under("", _FUNCTIONS),
    conventions={"jax": "jax", "jnp": "jax.numpy"},
    families=dict.fromkeys(_COMPUTING, (r"\w+", means("compute_array"))),
    has_views=False,
)
LIBRARIES = (LIBRARY,)
