import pytest

from groundkit_core.embedding.embedder import chunk_counting, open_embedder
from groundkit_core.embedding.tokens import load_budget
from groundkit_core.settings import validate


@pytest.fixture(scope="session", params=["openai", pytest.param("local", marks=pytest.mark.model)])
def budget_of(request):
    """Budgets that count with a real tokenizer: cl100k_base, or the default model's WordPiece."""

    def make(limit=256):
        settings = validate({"embedder": request.param, "chunk_tokens": limit})
        return load_budget(chunk_counting(open_embedder(settings), settings))

    return make


@pytest.fixture(scope="session")
def budget(budget_of):
    return budget_of()
