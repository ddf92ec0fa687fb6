import pytest

import skigen_stream as ss
from skigen_stream.integrations.transformers import compute_metrics

torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    "way", [{}, {"batch_eval_metrics": True}, {"eval_do_concat_batches": False}], ids=str
)
def test_a_tiny_language_model(tmp_path, way):
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=11, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    model, tokens = transformers.GPT2LMHeadModel(config).eval(), torch.randint(11, (7, 6))
    labels = tokens.where(torch.arange(6) < torch.randint(2, 7, (7, 1)), -100)
    metrics = ss.MetricSet([ss.LogLoss(from_logits=True), ss.TopKAccuracy(11, normalize=False)])
    arguments = transformers.TrainingArguments(
        tmp_path,
        per_device_eval_batch_size=3,
        use_cpu=True,
        report_to=[],
        **way,
    )
    rows = [{"input_ids": own, "labels": label} for own, label in zip(tokens, labels, strict=True)]
    trainer = transformers.Trainer(
        model, arguments, eval_dataset=rows, compute_metrics=compute_metrics(metrics, causal=True)
    )
    for _ in range(2):
        got = trainer.evaluate()
        assert got["eval_log_loss"] == pytest.approx(
            model(tokens, labels=labels).loss.item(), rel=1e-6
        )
        assert got["eval_top_k_accuracy"] == (labels[:, 1:] != -100).sum()
