"""The checkpoints that the picker offers."""

DEFAULT_CHECKPOINT = "google-bert/bert-base-uncased"

FAMILIES = {
    "WordPiece": (
        DEFAULT_CHECKPOINT,
        "google-bert/bert-base-cased",
        "google-bert/bert-base-multilingual-cased",
        "google-bert/bert-base-chinese",
        "distilbert/distilbert-base-uncased",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
    ),
    "BPE": ("FacebookAI/roberta-base", "openai-community/gpt2", "answerdotai/ModernBERT-base"),
    "OpenAI": ("gpt-5", "gpt-4o", "gpt-4"),
    "Chat": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "HuggingFaceTB/SmolLM3-3B",
        "Qwen/Qwen3-0.6B",
        "microsoft/phi-4",
        "openai/gpt-oss-20b",
    ),
    "Unigram": (
        "FacebookAI/xlm-roberta-base",
        "google-t5/t5-small",
        "albert/albert-base-v2",
        "google/bigbird-roberta-base",
    ),
}
FAMILY_OF = {name: family for family, names in FAMILIES.items() for name in names}
CHECKPOINTS = tuple(FAMILY_OF)


def model_name(checkpoint: str) -> str:
    """A checkpoint's name without its owner's."""
    return checkpoint.rpartition("/")[2]
