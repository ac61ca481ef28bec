"""The checkpoints that the picker offers."""

DEFAULT_CHECKPOINT = "google-bert/bert-base-uncased"

CHECKPOINTS = (
    DEFAULT_CHECKPOINT,
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "google-bert/bert-base-chinese",
    "distilbert/distilbert-base-uncased",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "FacebookAI/roberta-base",
    "openai-community/gpt2",
    "answerdotai/ModernBERT-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "albert/albert-base-v2",
    "google/bigbird-roberta-base",
)
