import numpy as np
import pytest
import safetensors.numpy
import torch
from helpers import build_tiny_encoder
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from speechlens import UserError
from speechlens.models import kernels
from speechlens.models.encoder import Encoder
from speechlens.models.workers import map_on_cores
from speechlens.settings import Settings

SENTENCE = "uh there's a a sandcastle by the boathouse"


def last_layer(states):
    return states[-1]


@pytest.mark.parametrize("family", ["roberta", "bert", "distilbert", "xlm-roberta", "mpnet"])
def test_packed_texts_match_the_stock_model_run_one_at_a_time(family, tmp_path):
    encoder = Encoder(str(build_tiny_encoder(tmp_path, family)))
    stock = AutoModel.from_pretrained(tmp_path).eval()
    texts = [SENTENCE.split() * times for times in (1, 9, 0, 3, 20, 14, 2)]
    readings = list(encoder.read(map(encoder.tokenise, texts), last_layer, exact=True))
    assert len(readings) == len(texts)
    for tokens, values in readings:
        with torch.no_grad():
            expected = stock(torch.tensor(tokens.ids)[None]).last_hidden_state[0]
        np.testing.assert_allclose(values, expected, atol=1e-4)


def test_real_word_vectors_are_the_stock_models_subwords_averaged(real_encoder):
    name = Settings().encoder
    encoded = AutoTokenizer.from_pretrained(name)(f" {SENTENCE}", return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(name)(**encoded).last_hidden_state[0].numpy()
    vectors = real_encoder.word_vectors(SENTENCE.split(), last_layer, exact=True)
    # <s> uh there 's a a sand castle by the bo ath ouse </s>
    np.testing.assert_allclose(vectors[0], states[1], atol=1e-4)
    np.testing.assert_allclose(vectors[1], states[2:4].mean(axis=0), atol=1e-4)
    np.testing.assert_allclose(vectors[-1], states[10:-1].mean(axis=0), atol=1e-4)


@given(st.integers(0, 3000))
def test_windows_hold_every_token_once_and_in_order(tiny_encoder, n_words):
    tokens = tiny_encoder.tokenise((SENTENCE.split() * 400)[:n_words])
    windows = tiny_encoder.windows(tokens)
    assert max(len(window.ids) for window in windows) <= 512
    assert np.concatenate([w.ids[1:-1] for w in windows]).tolist() == tokens.ids.tolist()


@pytest.mark.parametrize("probability", [0.1, 0.5])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(probability):
    torch.manual_seed(0)
    dropped = kernels.dropout(torch.ones(100_001, 4), probability)
    np.testing.assert_allclose((dropped == 0).float().mean(dim=0), probability, atol=0.005)
    assert dropped.mean().item() == pytest.approx(1, abs=0.005)
    np.testing.assert_allclose(torch.corrcoef(dropped.T), np.eye(4), atol=0.015)


def test_attention_with_dropout_averages_to_attention_without():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 1, 2, 6, 8)
    many = [part.expand(4000, -1, -1, -1) for part in (query, key, value)]
    expected = kernels._attend(query, key, value, 0.3, 0.0)[0]
    np.testing.assert_allclose(kernels._attend(*many, 0.3, 0.1).mean(dim=0), expected, atol=0.03)


def test_workers_keep_order_and_leave_the_thread_count_alone():
    before = torch.get_num_threads()
    assert list(map_on_cores(abs, range(-50, 0))) == list(range(50, 0, -1))
    assert torch.get_num_threads() == before


def test_a_folder_that_is_no_model_is_a_user_error(tmp_path):
    with pytest.raises(UserError, match="--encoder"):
        Encoder(str(tmp_path))


@pytest.mark.parametrize("lost", ["tokenizer", "weights", "half"])
def test_an_incomplete_encoder_is_refused_and_never_made_up(lost, tmp_path):
    weights = build_tiny_encoder(tmp_path, "roberta") / "model.safetensors"
    if lost == "tokenizer":
        for path in tmp_path.glob("tokenizer*"):
            path.unlink()
    elif lost == "weights":
        weights.write_bytes(safetensors.numpy.save({"other": np.zeros(1)}))
    else:
        weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(UserError, match="could not be loaded"):
        Encoder(str(tmp_path))
