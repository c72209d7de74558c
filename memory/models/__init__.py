"""The models that turn text and pictures into vectors: what they are, how they are fetched, and how they run.

Importing this is cheap. onnxruntime and tokenizers load with the first encoder; huggingface_hub and onnx load only
in the heavy worker.
"""

from memory.models.catalogue import PICTURE_MODEL, TEXT_MODELS, Model, SourceFile
from memory.models.errors import EndpointFailed, ModelDamaged, ModelUnavailable
from memory.models.model_cache import ModelCache
from memory.models.picture import PictureEncoder, match_logit
from memory.models.remote.embeddings import Endpoint
from memory.models.remote.encoder import RemoteEncoder
from memory.models.text import TextEncoder, load_text_encoder

# The names that 0.1.0 exported.
Shelf = ModelCache

__all__ = [
    "PICTURE_MODEL",
    "TEXT_MODELS",
    "Endpoint",
    "EndpointFailed",
    "Model",
    "ModelCache",
    "ModelDamaged",
    "ModelUnavailable",
    "PictureEncoder",
    "RemoteEncoder",
    "Shelf",
    "SourceFile",
    "TextEncoder",
    "load_text_encoder",
    "match_logit",
]
