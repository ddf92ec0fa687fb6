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


class Echo(torch.nn.Module):
    """Predicts its input."""

    def __init__(self):
        super().__init__()
        self.calls_left = -1

    def forward(self, x, labels):
        self.calls_left -= 1
        if not self.calls_left:
            raise KeyboardInterrupt
        return {"loss": x.sum(), "logits": x}


def trainer_of(model, rows, metric, folder, causal=False, **way):
    arguments = transformers.TrainingArguments(
        folder, per_device_eval_batch_size=1, use_cpu=True, report_to=[], **way
    )
    function = compute_metrics(metric, causal=causal)
    return transformers.Trainer(model, arguments, eval_dataset=rows, compute_metrics=function)


def test_padding_of_floats_is_dropped_and_a_real_target_stays(tmp_path):
    rows = [{"x": [1.0, 2.0, -90.0], "labels": [2.0, 4.0, -100.0]}, {"x": [0.0], "labels": [3.0]}]
    trainer = trainer_of(Echo(), rows, ss.MeanAbsoluteError(flatten=True), tmp_path)
    assert trainer.evaluate()["eval_mean_absolute_error"] == 4


def test_an_interrupted_evaluation_leaves_no_rows_behind(tmp_path):
    rows, metric = [{"x": [0.0, 1.0], "labels": 1}] * 4, ss.Accuracy(normalize=False)
    trainer = trainer_of(model := Echo(), rows, metric, tmp_path, batch_eval_metrics=True)
    model.calls_left = 4
    with pytest.raises(KeyboardInterrupt):
        trainer.evaluate()
    assert trainer.evaluate()["eval_accuracy"] == 4


TINY = {"vocab_size": 11, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


@pytest.mark.parametrize("way", [{}, {"batch_eval_metrics": True}], ids=str)
def test_a_mixture_of_experts(tmp_path, way):
    config = transformers.MixtralConfig(
        **TINY, num_key_value_heads=1, intermediate_size=8, output_router_logits=True
    )
    model, tokens = transformers.MixtralForCausalLM(config).eval(), torch.randint(11, (3, 6))
    rows = [{"input_ids": own, "labels": own} for own in tokens]
    got = trainer_of(model, rows, ss.LogLoss(from_logits=True), tmp_path, True, **way).evaluate()
    wanted = model(tokens, labels=tokens, output_router_logits=False).loss.item()
    assert got["eval_log_loss"] == pytest.approx(wanted, rel=1e-6)


def test_question_answering(tmp_path):
    model = transformers.BertForQuestionAnswering(transformers.BertConfig(**TINY)).eval()
    tokens = torch.randint(11, (3, 6))
    starts, ends = model(tokens).start_logits.argmax(1), model(tokens).end_logits.argmin(1)
    rows = [
        {"input_ids": own, "start_positions": start, "end_positions": end}
        for own, start, end in zip(tokens, starts, ends, strict=True)
    ]
    heads = ss.MultiTask({"start": ss.Accuracy(), "end": ss.Accuracy()})
    got = trainer_of(model, rows, heads, tmp_path).evaluate()
    assert (got["eval_start"], got["eval_end"]) == (1, 0)
    with pytest.raises(ss.InputError, match="MultiTask"):
        trainer_of(model, rows, ss.Accuracy(), tmp_path).evaluate()


def test_generated_ids_are_refused(tmp_path):
    config = transformers.T5Config(
        vocab_size=11, d_model=8, d_ff=8, num_layers=1, num_heads=1, decoder_start_token_id=0
    )
    arguments = transformers.Seq2SeqTrainingArguments(
        tmp_path, use_cpu=True, report_to=[], predict_with_generate=True, generation_max_length=4
    )
    trainer = transformers.Seq2SeqTrainer(
        transformers.T5ForConditionalGeneration(config),
        arguments,
        eval_dataset=[{"input_ids": [3, 4], "labels": [3, 4, 5, 1]}],
        compute_metrics=compute_metrics(ss.Accuracy(flatten=True)),
    )
    with pytest.raises(ss.InputError, match="predict_with_generate=False"):
        trainer.evaluate()


WORDS = ["<pad>", "</s>", "<unk>", "red", "green", "blue", "boat", "sky", "sea"]


def word_tokenizer():
    tokenizers = pytest.importorskip("tokenizers")
    ids = {word: number for number, word in enumerate(WORDS)}
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def tiny_t5():
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(WORDS), decoder_start_token_id=0, dropout_rate=0.0, **sizes
    )
    return transformers.T5ForConditionalGeneration(config)


TARGETS = ["red boat", "green sea", "blue sky blue sea", "sea", "red sky green boat sea"]


def copying_trainer(model, tmp_path, **settings):
    tokenizer = word_tokenizer()
    ids = [[*tokenizer(text)["input_ids"], 1] for text in TARGETS]
    rows = [{"input_ids": row, "labels": row} for row in ids]
    settings = {"predict_with_generate": True, "generation_max_length": 8} | settings
    arguments = transformers.Seq2SeqTrainingArguments(
        tmp_path, use_cpu=True, report_to=[], per_device_eval_batch_size=2, **settings
    )
    return transformers.Seq2SeqTrainer(
        model,
        arguments,
        train_dataset=rows,
        eval_dataset=rows,
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer),
        compute_metrics=compute_metrics(ss.text_metrics(), tokenizer=tokenizer),
    )


@pytest.mark.parametrize(
    "way", [{}, {"batch_eval_metrics": True}, {"eval_do_concat_batches": False}], ids=str
)
def test_generated_text_is_decoded_and_scored(tmp_path, way):
    jiwer, model = pytest.importorskip("jiwer"), tiny_t5()
    training = {"max_steps": 12, "learning_rate": 0.02, "save_strategy": "no"}
    trainer = copying_trainer(model, tmp_path, **training, **way)
    trainer.train()
    got, written = trainer.evaluate(), []
    for row in trainer.eval_dataset:
        ids = model.generate(torch.tensor([row["input_ids"]]), max_length=8)[0].tolist()
        written.append(" ".join(WORDS[token] for token in ids if token > 2))
    assert 0 < got["eval_rouge_1"] < 1
    assert got["eval_word_error_rate"] == pytest.approx(jiwer.wer(TARGETS, written))


def test_what_is_not_generated_text_is_not_decoded(tmp_path):
    with pytest.raises(ss.InputError, match="predict_with_generate=True"):
        copying_trainer(tiny_t5(), tmp_path, predict_with_generate=False).evaluate()
    config = transformers.GPT2Config(
        vocab_size=len(WORDS), n_embd=8, n_layer=1, n_head=1, eos_token_id=1, pad_token_id=0
    )
    with pytest.raises(ss.InputError, match="begins with its input"):
        copying_trainer(transformers.GPT2LMHeadModel(config), tmp_path).evaluate()
    with pytest.raises(ss.InputError, match="tokenizer object"):
        compute_metrics(ss.Bleu(), tokenizer="t5-small")
    with pytest.raises(ss.InputError, match="Pass one"):
        compute_metrics(ss.Bleu(), tokenizer=word_tokenizer(), causal=True)
