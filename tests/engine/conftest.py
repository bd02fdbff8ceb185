from collections import Counter

import pytest

from engine.video.container import Container


@pytest.fixture
def decoded(monkeypatch):
    """Counts the pictures that the decoder yields."""
    counter = Counter()
    decode = Container.decode

    def counting(self, packets, ordinal):
        for picture in decode(self, packets, ordinal):
            counter["pictures"] += 1
            yield picture

    monkeypatch.setattr(Container, "decode", counting)
    return counter
