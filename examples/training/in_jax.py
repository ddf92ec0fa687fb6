"""A plain JAX loop. The compiled step returns its logits, and the metrics take them outside it."""

import jax
import jax.numpy as jnp

import skigen_stream as ss


@jax.jit
def step(weights, features, labels):
    def loss(weights):
        logits = features @ weights
        return -jax.nn.log_softmax(logits)[jnp.arange(len(labels)), labels].mean(), logits

    gradient, logits = jax.grad(loss, has_aux=True)(weights)
    return weights - gradient, logits


if __name__ == "__main__":
    batches, weights = jax.random.normal(jax.random.key(0), (16, 64, 4)), jnp.zeros((4, 3))
    metrics = ss.MetricSet([ss.Accuracy(), ss.LogLoss(from_logits=True)])
    for epoch in range(3):
        for features in batches:
            labels = features[:, :3].argmax(axis=1)
            weights, logits = step(weights, features, labels)
            metrics.update(labels, logits)
        print(f"epoch {epoch}:", *(f"{name} {own:.3f}" for name, own in metrics.compute().items()))
        metrics.reset()
