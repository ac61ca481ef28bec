"""Watching real models. .ci/other-versions runs this file under older transformers too, so it needs no TRL."""

import copy
import pickle
import re

import pytest
import torch
import transformers as hf

from tests.support import BERT, BERT_CASED, GPT2, ROBERTA, SMOLLM, T5, cases, loaded
from tests.trainers.material import SENTENCES
from tests.trainers.small_models import small
from tests.watch_support import alarms, assert_sound, fresh, link_values, run_script, shared
from tokenloupe import TokenloupeError, watch
from tokenloupe.watching import sampling

TEXTS = SENTENCES[:3]
CLASSIFIER, WRITER = "ForSequenceClassification", "ForCausalLM"


def batch(name, texts=TEXTS, *pairs, **options):
    return shared(name)(texts, *pairs, padding=name != GPT2, return_tensors="pt", **options)


def ids(name, text=TEXTS[0]):
    return shared(name).encode(text, return_tensors="pt")


@pytest.mark.parametrize("case", cases("scripts"), ids=lambda case: case["name"])
def test_a_shared_script(case, tmp_path, capfd):
    status = run_script(tmp_path, case["source"], *case["flags"])
    printed = capfd.readouterr().err
    report = printed[found.start() :] if (found := re.search(r"train\.py:\d+  ", printed)) else ""
    assert status == case["exit"] and all(re.search(pattern, report) for pattern in case["mentions"]), printed
    assert bool(report) == bool(case["mentions"]) and "could not be checked" not in printed, printed


def stack(rows):
    return torch.utils.data.default_collate(rows)


FAILURES = {
    "Unpack it: model.generate(**batch)": lambda: small(GPT2, WRITER).generate(batch(GPT2, "Hi"), max_new_tokens=1),
    'return_tensors="pt"': lambda: small(BERT)(**shared(BERT)("Hi")),
    'with_format("torch")': lambda: small(BERT)(**stack([dict(shared(BERT)("Hi"))] * 2)),
    ".unsqueeze(0)": lambda: small(BERT)(ids(BERT)[0]),
    "holds torch.float32": lambda: small(BERT)(ids(BERT).float()),
    "shape (1, 0)": lambda: small(GPT2)(ids(GPT2)[:, :0]),
    "token_type_ids has the shape (1, 2)": lambda: small(BERT)(ids(BERT), token_type_ids=torch.zeros(1, 2).long()),
    "input_ids of row 1 holds -100": lambda: small(GPT2)(torch.tensor([[5, -100]])),
    "token_type_ids of row 1 holds 1": lambda: small(ROBERTA)(
        ids(ROBERTA, "a"), token_type_ids=torch.ones(1, 3).long()
    ),
    "labels of row 3 holds 2": lambda: small(BERT, CLASSIFIER)(**batch(BERT), labels=torch.arange(3)),
    "num_labels=1": lambda: small(BERT, CLASSIFIER)(**batch(BERT), labels=torch.ones(3)),
    "2 floats for each": lambda: small(BERT, CLASSIFIER)(**batch(BERT), labels=torch.ones(3, 2).long()),
    "labels has the shape (1, 2)": lambda: small(GPT2, WRITER)(ids(GPT2), labels=ids(GPT2)[:, :2]),
    "config.pad_token_id is None": lambda: small(GPT2, CLASSIFIER)(ids(GPT2).repeat(2, 1)),
    "max_new_tokens=9": lambda: small(GPT2, WRITER, n_positions=4).generate(
        ids(GPT2, "Hi"), min_new_tokens=9, max_new_tokens=9
    ),
    "11 values in row 1 and 3 in row 2": lambda: shared(BERT)(["a " * 9, "a"], return_tensors="pt"),
    "truncation=True too": lambda: shared(BERT)(TEXTS, padding="max_length", max_length=8, return_tensors="pt"),
    "Padding never cuts": lambda: hf.DataCollatorWithPadding(shared(BERT), "max_length", 2)(
        [{"input_ids": [5]}, {"input_ids": [5, 6, 7]}]
    ),
    "This collator pads nothing": lambda: hf.default_data_collator([shared(BERT)(text) for text in TEXTS]),
    "first tensor has": lambda: stack([(ids(BERT, text)[0], 1) for text in TEXTS]),
    "labels of row 1 holds “O”": lambda: hf.DataCollatorForTokenClassification(shared(BERT))(
        [{"input_ids": [5], "labels": ["O"]}]
    ),
}


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_gets_its_cause(cause):
    with pytest.raises(Exception) as caught, watch() as seen:
        FAILURES[cause]()
    [note] = caught.value.__notes__
    assert cause in note and cause in str(seen) and "could not be checked" not in str(seen)


def padded_with_eos():
    tokenizer = fresh(GPT2)
    tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def trains_on_padding():
    made = batch(T5, text_target=TEXTS)
    small(T5, "ForSeq2SeqLM")(**made)


def labels_words():
    rows = [dict(shared(BERT)(text), labels=[1] * len(text.split())) for text in TEXTS]
    small(BERT, "ForTokenClassification")(**hf.DataCollatorForTokenClassification(shared(BERT))(rows))


QUIET = [
    ("ids-differ", lambda: small(BERT)(**batch(BERT_CASED))),
    ("ids-differ", lambda: small(ROBERTA)(ids(GPT2))),
    ("special-tokens-missing", lambda: small(BERT, CLASSIFIER)(**batch(BERT, add_special_tokens=False))),
    ("segment-ids-disagree", lambda: small(BERT)(batch(BERT, "Who?", "Nobody.").input_ids)),
    ("mask-disagrees", lambda: small(BERT)((made := batch(BERT)).input_ids, 1 - made.attention_mask)),
    ("labels-misaligned", lambda: small(GPT2, WRITER)(ids(GPT2)[:, :-1], labels=ids(GPT2)[:, 1:])),
    ("loss-on-padding", trains_on_padding),
    ("word-labels-misaligned", labels_words),
    ("padding-without-mask", lambda: small(SMOLLM)(batch(SMOLLM, padding_side="left").input_ids)),
    (
        "right-padding-decoder",
        lambda: small(SMOLLM, WRITER).generate(**batch(SMOLLM, padding_side="right"), max_new_tokens=1),
    ),
]


@pytest.mark.parametrize(("code", "script"), QUIET, ids=[code for code, _ in QUIET])
def test_a_quiet_fault_is_found(code, script):
    with watch() as seen:
        script()
    assert alarms(seen) == [code], str(seen)


def test_a_long_rows_link_holds_only_the_part_at_fault():
    rows = batch(BERT, [TEXTS[0], TEXTS[0] * 20])
    rows["input_ids"][1, 150] = 40_000
    with pytest.raises(IndexError) as caught, watch() as seen:
        small(BERT)(**rows)
    assert "ID 40000" in caught.value.__notes__[0] and "row 2" in caught.value.__notes__[0]
    opened = loaded(BERT).inspect_ids(link_values(seen.to_dict()["findings"][0]["link"])["ids"])
    assert opened.findings[0].code == "id-outside-embedding" and [len(row) for row in opened.rows] == [48]


@pytest.fixture
def only_the_first_calls(monkeypatch):
    monkeypatch.setattr(sampling, "_SHARE_OF_TIME", 1e-9)
    monkeypatch.setattr(sampling, "_MOST_SECONDS_SAVED", 0)


def test_strict_keeps_even_a_late_batch_from_the_model(only_the_first_calls):
    model, rows, reached = small(BERT), batch(BERT), []
    model.register_forward_pre_hook(lambda *_: reached.append(1))
    with pytest.raises(TokenloupeError, match="mask-disagrees"), watch(strict=True):
        for step in range(30):
            model(rows.input_ids, rows.attention_mask | (step == 20))
    assert len(reached) == 20


def test_a_batch_that_was_passed_over_is_still_explained_if_it_fails(only_the_first_calls):
    model = small(BERT)
    with pytest.raises(IndexError), watch() as seen:
        for step in range(30):
            model(torch.tensor([[101, 30_502 + step, 102]]))
    assert alarms(seen) == ["id-outside-embedding"]
    assert (seen.to_dict()["checked"], seen.to_dict()["calls"]) == (4, 21)


def test_the_embedding_is_measured_at_each_call():
    tokenizer, model = fresh(BERT), small(BERT)
    tokenizer.add_tokens(["glamping"])
    with watch() as seen:
        with pytest.raises(IndexError):
            model(**tokenizer("glamping", return_tensors="pt"))
        model.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64, mean_resizing=False)
        model(**tokenizer("glamping", return_tensors="pt"))
    assert alarms(seen) == ["id-outside-embedding"] and seen.to_dict()["checked"] == 4


def test_a_model_with_no_tokenizer_is_not_passed_unread(caplog):
    model = hf.GPT2Model(hf.GPT2Config(vocab_size=9_000, n_layer=1, n_embd=12, bos_token_id=0, eos_token_id=0))
    with pytest.raises(TokenloupeError, match="not-checked"), watch(strict=True) as seen:
        logits = model(torch.tensor([[5, 6]]))
    assert logits  # The run was failed only at its end.
    with watch(strict=True, ignore="not-checked"):
        model(torch.tensor([[5, 6]]))
    assert "no tokenizer that fits the model" in str(seen) and "could not be checked" in caplog.text
    with pytest.raises(TokenloupeError, match="not-checked"):
        seen.raise_for_errors()
    seen.raise_for_errors(ignore="not-checked")


def test_a_tokenizer_that_is_never_called_is_found():
    tokenizer = hf.ByT5Tokenizer()
    model, rows = hf.T5EncoderModel(small(T5, vocab_size=len(tokenizer)).config), tokenizer(TEXTS, padding=True)
    model.config.name_or_path = ""
    others = [hf.ByT5Tokenizer(extra_ids=1) for _ in range(20)]
    with watch() as seen:
        model(torch.tensor(rows.input_ids))
    assert alarms(seen) == ["padding-without-mask"] and len(others[0]) != len(tokenizer)


def test_each_model_is_paired_with_its_own_tokenizer():
    models = {name: small(name) for name in (BERT, BERT_CASED, ROBERTA, GPT2)}
    with watch(strict=True) as seen:
        for text in SENTENCES:
            rows = {name: ids(name, text) for name in models}
            for name, model in models.items():
                model(rows[name])
    assert_sound(seen, lines=48)


def test_a_model_that_was_resized_for_another_tokenizer_is_sound():
    model = small(GPT2, WRITER)
    model.resize_token_embeddings(len(shared(SMOLLM)) + 64)
    with watch(strict=True) as seen:
        model(ids(SMOLLM))
    assert_sound(seen, lines=2)


def test_a_collators_fault_counts_unless_the_script_repairs_it():
    tokenizer, model = padded_with_eos(), small(GPT2, WRITER)
    rows = [tokenizer(text + tokenizer.eos_token) for text in TEXTS]
    collator = hf.DataCollatorForLanguageModeling(tokenizer, mlm=False)
    with watch(strict=True) as seen:
        made = collator(rows)
        model(**{**made, "labels": made.input_ids.masked_fill(made.attention_mask == 0, -100)})
    assert_sound(seen, lines=2)
    with pytest.raises(TokenloupeError, match="eos-not-trained"), watch(strict=True):
        made = collator(rows)
        model(made.input_ids, attention_mask=made.attention_mask)  # The script computes the loss itself.
        pytest.fail("the model saw the batch")


def train_by_hand():
    torch.manual_seed(0)
    tokenizer, model = padded_with_eos(), small(GPT2, WRITER).train()
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.1), []

    def collate(texts):
        made = tokenizer([text + tokenizer.eos_token for text in texts], padding=True, return_tensors="pt")
        return {**made, "labels": made.input_ids.masked_fill(made.attention_mask == 0, -100)}

    for made in torch.utils.data.DataLoader(SENTENCES, 3, shuffle=True, collate_fn=collate, num_workers=2):
        losses.append(model(**made).loss)
        losses[-1].backward()
        optimizer.step()
    return [loss.item() for loss in losses]


def test_a_hand_written_loop_with_workers_is_sound_and_has_the_same_losses():
    with watch(strict=True) as seen:
        losses = train_by_hand()
    assert_sound(seen)
    assert losses == train_by_hand() and str(seen) == "Checked 8 of 8 calls, on 2 lines."
    assert "__call__" not in vars(hf.PreTrainedModel)


def test_a_workers_failure_and_its_stop_reach_the_first_process():
    def load(texts):
        return list(torch.utils.data.DataLoader(texts, 2, collate_fn=lambda rows: batch(BERT, rows), num_workers=1))

    with pytest.raises(TypeError, match="Row 2 of text, after “a”, holds None"), watch() as seen:
        load(["a", None])
    assert seen.to_dict()["failures"][0]["exception"] == "TypeError"
    with pytest.raises(TokenloupeError, match="doubled-special-token"), watch(strict=True):
        load(["[CLS] a"])


def test_each_head_is_sound():
    pairs, targets = batch(BERT, ["Who?"] * 3, TEXTS), batch(T5, ["a " * 300, TEXTS[1]], text_target=TEXTS[:2])
    targets["labels"][targets["labels"] == 0] = -100
    spans = {"start_positions": torch.tensor([5, 0, 4]), "end_positions": torch.tensor([6, 0, 4])}
    masked = hf.DataCollatorForLanguageModeling(shared(ROBERTA), seed=0)([shared(ROBERTA)(one) for one in TEXTS])
    with watch(strict=True) as seen:
        small(BERT, "ForQuestionAnswering")(**pairs, **spans)
        small(BERT, "ForMultipleChoice")(**{name: rows[None] for name, rows in pairs.items()}, labels=torch.tensor([1]))
        small(BERT, CLASSIFIER, num_labels=1)(**pairs, labels=torch.tensor([0.5, 2, 300]))
        small(BERT, "ForTokenClassification")(**pairs, labels=torch.where(pairs.input_ids > 999, 1, -100))
        small(ROBERTA, "ForMaskedLM")(**masked)
        small(T5, "ForSeq2SeqLM")(**targets)  # Its positions are relative, so 512 is no limit.
        small(T5).decoder(torch.zeros(1, 1).long(), encoder_hidden_states=torch.zeros(1, 2, 8))  # It starts from <pad>.
        small(SMOLLM)(batch(SMOLLM, padding_side="right").input_ids)  # Nothing looks ahead to the padding.
    assert_sound(seen, lines=8)


def test_generating_and_scoring_are_sound():
    tokenizer, model = shared(SMOLLM, padding_side="left"), small(SMOLLM, WRITER)
    chats = [[{"role": "user", "content": text}] for text in TEXTS]
    options = {"add_generation_prompt": True, "padding": True, "return_tensors": "pt", "return_dict": True}
    with watch(strict=True) as seen:
        tokenizer.batch_decode(model.generate(**tokenizer.apply_chat_template(chats, **options), max_new_tokens=9))
        small(T5, "ForSeq2SeqLM").generate(batch(T5).input_ids, max_new_tokens=2)  # It masks the padding itself.
        with torch.no_grad():
            model(row := ids(SMOLLM), labels=row.masked_fill(torch.arange(row.shape[1]) < 4, -100))
    assert_sound(seen)
    assert seen.to_dict()["calls"] == seen.to_dict()["checked"] == 6  # A generation counts once, however long it is.


def test_pipelines_are_sound():
    with watch(strict=True) as seen:
        hf.pipeline("text-classification", small(BERT, CLASSIFIER), tokenizer=shared(BERT))(SENTENCES, batch_size=4)
        hf.pipeline("zero-shot-classification", small(BERT, CLASSIFIER), tokenizer=shared(BERT))(TEXTS[0], ["a", "b"])
        hf.pipeline("fill-mask", small(ROBERTA, "ForMaskedLM"), tokenizer=shared(ROBERTA))("Snow is <mask>.")
        writer = hf.pipeline("text-generation", small(SMOLLM, WRITER), tokenizer=fresh(SMOLLM, padding_side="left"))
        writer([{"role": "user", "content": "Hi"}], max_new_tokens=2)
        writer(TEXTS, max_new_tokens=2, batch_size=2)
    assert_sound(seen, lines=10)


def test_a_model_can_be_copied_and_compiled_whole():
    model, rows = small(BERT).eval(), batch(BERT)
    with watch() as seen:
        copied = pickle.loads(pickle.dumps(copy.deepcopy(model)))
        output = torch.compile(copied, backend="eager", fullgraph=True)(rows.input_ids)
    assert alarms(seen) == ["padding-without-mask"] and output[0].equal(model(rows.input_ids)[0])
