"""The models that turn text and pictures into vectors: what they are, how they are fetched, and how they run.

Importing this is cheap. onnxruntime and tokenizers load with the first encoder; huggingface_hub and onnx load only
in the heavy worker.
"""

from memory.models.catalogue import PICTURE_MODEL, TEXT_MODELS, Model, SourceFile
from memory.models.errors import ModelDamaged, ModelUnavailable
from memory.models.picture import PictureEncoder, match_logit
from memory.models.shelf import Shelf
from memory.models.text import TextEncoder, load_text_encoder

__all__ = [
    "PICTURE_MODEL",
    "TEXT_MODELS",
    "Model",
    "ModelDamaged",
    "ModelUnavailable",
    "PictureEncoder",
    "Shelf",
    "SourceFile",
    "TextEncoder",
    "load_text_encoder",
    "match_logit",
]
