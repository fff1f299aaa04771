import pytest

from zeronav_async._grid import landmark_cache


@pytest.fixture(autouse=True)
def _small_grids_get_landmarks(monkeypatch):
    monkeypatch.setattr(landmark_cache, "SHEETS", range(10**6))
    monkeypatch.setattr(landmark_cache, "STILL_SEARCHES", 1)
