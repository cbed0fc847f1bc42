import os

import pytest
from helpers import QUICK, build_tiny_encoder

import speechlens
from speechlens.pipeline.synthetic import picnic_cohort


def pytest_configure():
    from hypothesis import settings

    settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60)
    settings.register_profile("long", deadline=None, max_examples=3000)
    settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a small RoBERTa with random weights."""
    return str(build_tiny_encoder(tmp_path_factory.mktemp("encoder"), "roberta"))


@pytest.fixture(scope="session")
def tiny_encoder(tiny):
    from speechlens.models.encoder import Encoder

    return Encoder(tiny)


@pytest.fixture(scope="session")
def real_encoder():
    from speechlens.models.encoder import Encoder
    from speechlens.settings import Settings

    return Encoder(Settings().encoder)


@pytest.fixture(scope="session")
def cohort_table():
    return picnic_cohort(seed=1, n_positive=12, n_negative=12)


@pytest.fixture(scope="session")
def study(tmp_path_factory, tiny, cohort_table):
    """A finished run with explanations."""
    out = tmp_path_factory.mktemp("study") / "run"
    return speechlens.run(cohort_table, out, encoder=tiny, **QUICK | {"repeats": 2})


@pytest.fixture(scope="session")
def browser():
    from serving import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    from speechlens.pipeline.audio.synthetic import spoken_cohort

    return spoken_cohort(tmp_path_factory.mktemp("voices"), seed=3, per_group=5)


@pytest.fixture(scope="session")
def acoustic(tmp_path_factory, tiny, voices):
    out = tmp_path_factory.mktemp("acoustic") / "run"
    return speechlens.run(voices, out, models="acoustic,transformer", encoder=tiny, **QUICK)
