from pathlib import Path

import numpy as np

from speechlens.cli import main
from speechlens.models.base import Rows
from speechlens.pipeline.reading.transcript import read_text
from speechlens.pipeline.synthetic import picnic_cohort

SHARED_DATA = Path(__file__).parents[2] / "shared/data"
QUICK = {"folds": 3, "repeats": 1, "lime_samples": 40, "umap": False}
UNEXPLAINED = QUICK | {"explainer": "none"}


def build_tiny_encoder(folder, family):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    texts = picnic_cohort(seed=99)["text"].str.lower()
    specials = ["<s>", "<pad>", "</s>"]
    pieces.train_from_iterator(texts, vocab_size=600, special_tokens=specials, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, cls_token="<s>", pad_token="<pad>", sep_token="</s>"
    )
    tokenizer.save_pretrained(folder)
    config = AutoConfig.for_model(
        family,
        vocab_size=600,
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=514,
        pad_token_id=1,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder


def rows_of(model, table):
    features = list(model.featurise(map(read_text, table["text"])))
    classes, labels = np.unique(table["label"], return_inverse=True)
    participants = np.unique(table["participant_id"], return_inverse=True)[1]
    return Rows(features, labels, participants, len(classes))


def metric(run, name, model="transformer"):
    return run.metrics.set_index(["model", "metric", "class"]).loc[(model, name, "")]


def command(capsys, *arguments):
    """A command's exit code, standard output and standard error."""
    capsys.readouterr()
    code = main([str(argument) for argument in arguments])
    return code, *capsys.readouterr()
