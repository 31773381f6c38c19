import logging

import pytest
import torch
from toy import Workspace

from snakemt.training.stage import train_model

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _informative_logs(caplog):
    caplog.set_level(logging.INFO, "snakemt")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A model folder that has roughly learned the toy task. Tests only read it."""
    space = Workspace(tmp_path_factory.mktemp("trained"))
    space.train["steps"] = 500
    train_model(space.job())
    return space.results.final("main")
