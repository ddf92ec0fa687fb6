"""A language model's perplexity, without keeping its logits. The tiny model is untrained."""

import tempfile

import torch
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

import skigen_stream as ss
from skigen_stream.integrations.transformers import compute_metrics

if __name__ == "__main__":
    config = GPT2Config(
        vocab_size=100, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    texts = [{"input_ids": tokens, "labels": tokens} for tokens in torch.randint(100, (32, 12))]
    metrics = ss.MetricSet([ss.Perplexity(from_logits=True), ss.TopKAccuracy(5)])
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(
            GPT2LMHeadModel(config),
            TrainingArguments(folder, batch_eval_metrics=True, report_to=[]),
            eval_dataset=texts,
            compute_metrics=compute_metrics(metrics, causal=True),
        )
        print(trainer.evaluate())
