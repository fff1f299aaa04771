import pytest


@pytest.fixture
def saved(tmp_path):
    def save(suffix, content):
        file = tmp_path / f"sample{suffix}"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return save
